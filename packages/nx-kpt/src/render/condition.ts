import { posix } from 'node:path';
import { loadCel, toCel } from '../cel/cel.ts';
import type { FunctionCall, KrmFunction } from '../functions/function.ts';
import { type Resource, cloneResource } from '../kubernetes/object.ts';
import { configFileOf } from '../package/function-config.ts';
import type { Condition, Step } from '../package/kptfile.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { ensureMapping } from '../yaml/value.ts';

const PATH_ANNOTATIONS = ['config.kubernetes.io/path', 'internal.config.kubernetes.io/path'];

/**
 * Makes a step's function run only where its CEL condition is true. A resource in any package of
 * the tree can change the answer, so the step has to see the whole tree.
 */
export function withCondition({ condition }: Step, inner: KrmFunction): KrmFunction {
  if (!condition) return inner;
  return {
    ...inner,
    scope: 'set',
    async run(input, call) {
      if (await evaluate(condition, input.resources, call)) return inner.run(input, call);
      const message = 'skipped, as its condition is false.';
      return { resources: input.resources, results: [{ severity: 'info', message }] };
    },
  };
}

async function evaluate(
  { field, expression }: Condition,
  selected: readonly Resource[],
  { step, directory, context: { sources, shared } }: FunctionCall,
): Promise<boolean> {
  const kptfile = sources.kptfile(directory);
  // Show the expression each resource's path, and hide the step's config file, as kpt does.
  const resources = selected
    .filter(({ file }) => file !== configFileOf(kptfile, step))
    .map(cloneResource)
    .map(({ object, file }) => {
      const annotations = ensureMapping(object, 'metadata', 'annotations');
      const path = posix.relative(sources.ancestors(file)[0] ?? directory, file);
      for (const name of PATH_ANNOTATIONS) annotations[name] = path;
      return toCel(object);
    });

  const result = (await shared(loadCel)).evaluate(expression, { resources });
  if (!result.failure && typeof result.value === 'boolean') return result.value;
  const reason = result.failure ? result.reason : 'its value is not true or false';
  throw new DiagnosticError('condition-invalid', `the condition cannot be evaluated: ${reason}.`, {
    at: kptfile.locate(...step.path, field),
    remedy: `Write a CEL expression over the list "resources", such as: resources.exists(r, r.kind == 'Secret')`,
  });
}
