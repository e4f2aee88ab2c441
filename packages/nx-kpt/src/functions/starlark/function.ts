import type { KubeObject } from '../../kubernetes/object.ts';
import { readConfig } from '../../package/function-config.ts';
import { DiagnosticError, attempt } from '../../support/diagnostic.ts';
import { stringAt } from '../../yaml/value.ts';
import { externalFunction } from '../external/function.ts';
import { identityOf } from '../external/identity.ts';
import type { KrmFunction } from '../function.ts';
import { invalidConfig, isConfigMap, requireConfig } from '../shared/config.ts';
import type { FunctionVersion } from './modules.ts';

/** The modules that only the function's image has. */
const IMAGE_ONLY_MODULE = /^[^#\n]*["'](bsoup|encoding\/csv|geo|html|time|zipfile)\.star["']/m;

export const starlarkV02 = starlark({ isExtended: false, hasKrmfn: false });
export const starlarkV03 = starlark({ isExtended: true, hasKrmfn: false });
export const starlarkV041 = starlark({ isExtended: true, hasKrmfn: true });

function starlark(functionVersion: FunctionVersion): KrmFunction {
  return {
    scope: 'set',
    skippedByGraph: true,
    async identity(call) {
      const { sources } = call.context;
      const config = attempt(() => readConfig(sources, sources.kptfile(call.directory), call.step));
      // With a config that cannot be read, the render fails and says so.
      if (!config || config instanceof DiagnosticError) return 'invalid';
      return needsImage(config.object) ? identityOf(call) : 'built in';
    },
    async run(input, call) {
      const config = requireConfig(input.config, 'StarlarkRun');
      const path = sourcePathOf(config);
      const source = stringAt(config, ...path);
      if (!source)
        throw invalidConfig('starlark has no script to run.', `Write it in "${path.join('.')}".`);
      if (needsImage(config)) return externalFunction.run(input, call);

      const { runScript } = await call.context.shared(loadInterpreter);
      return runScript({ source, path, functionVersion }, input, call);
    },
  };
}

function loadInterpreter(): Promise<typeof import('./run.ts')> {
  return import('./run.ts');
}

function sourcePathOf(config: KubeObject): string[] {
  return isConfigMap(config) ? ['data', 'source'] : ['source'];
}

function needsImage(config: KubeObject): boolean {
  return IMAGE_ONLY_MODULE.test(stringAt(config, ...sourcePathOf(config)) ?? '');
}
