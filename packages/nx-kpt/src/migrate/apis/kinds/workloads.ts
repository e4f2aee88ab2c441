import { updateTrivia, clone, copyField } from '../../../yaml/trivia.ts';
import { type Mapping, ensureMapping, entriesOf, mappingAt, valueAt } from '../../../yaml/value.ts';
import type { Context, Conversion } from '../conversion.ts';
import { fillField, removeField } from '../fields.ts';

/** What the API itself stores for "no limit". */
const UNLIMITED = 2 ** 31 - 1;

const EXTENSIONS = 'extensions/v1beta1';
const TEMPLATE_LABELS = ['template', 'metadata', 'labels'];

export const deployment = workload((spec, context) => {
  const { from, role } = context;
  if (spec.rollbackTo !== undefined) {
    context.note(['spec', 'rollbackTo'], 'rollbackTo is gone. Use kubectl rollout undo instead.');
    removeField(spec, 'rollbackTo');
  }
  if (from === EXTENSIONS) keepStrategy(spec, context);
  if (role === 'patch') return;
  if (from === 'apps/v1beta1') fillField(spec, 'revisionHistoryLimit', 2, 'template');
  if (from !== EXTENSIONS) return;
  fillField(spec, 'progressDeadlineSeconds', UNLIMITED, 'template');
  fillField(spec, 'revisionHistoryLimit', UNLIMITED, 'template');
});

export const daemonSet = workload((spec, { from, role }) => {
  removeField(spec, 'templateGeneration');
  if (from === EXTENSIONS && role !== 'patch') updateOnDelete(spec);
});

export const statefulSet = workload((spec, { from, role }) => {
  if (from === 'apps/v1beta1' && role !== 'patch') updateOnDelete(spec);
});

export const replicaSet = workload(() => undefined);

function workload(convertSpec: (spec: Mapping, context: Context) => void): Conversion {
  return {
    convert(object, context) {
      const spec = mappingAt(object, 'spec');
      if (!spec) return;
      if (context.role === 'object') addSelector(spec, context);
      if (context.role === 'patch') followSelector(spec, context);
      convertSpec(spec, context);
    },
    isWhole: (object) =>
      valueAt(object, 'spec', ...TEMPLATE_LABELS) !== undefined &&
      valueAt(object, 'spec', 'template', 'spec', 'containers') !== undefined,
  };
}

/** The old versions took a missing selector from the template's labels. */
function addSelector(spec: Mapping, context: Context): void {
  if (spec.selector || context.selectorIsSupplied === 'always') return;
  const labels = clone(mappingAt(spec, ...TEMPLATE_LABELS) ?? {});
  const keys = Object.keys(labels);
  if (keys.length === 0) {
    if (context.selectorIsSupplied) return;
    context.note(['spec'], 'it needs a selector, and its template has no labels to make one of.');
    return;
  }
  for (const key of keys) updateTrivia(labels, key, { above: undefined });
  fillField(spec, 'selector', { matchLabels: labels }, 'template');
  if (!context.selectorIsSupplied) return;
  context.note(
    ['spec'],
    'it has gained a selector, to which an overlay adds labels. A selector cannot change, so compare it with the one in the cluster.',
  );
}

/** Makes a patch of the template's labels change the selector too, as it did in the old API. */
function followSelector(spec: Mapping, context: Context): void {
  const { patched } = context;
  const labels = mappingAt(spec, ...TEMPLATE_LABELS);
  if (!labels || !patched || valueAt(patched, 'spec', 'selector')) return;
  if (spec.selector || context.selectorIsSupplied === 'always') return;
  for (const [key, value] of entriesOf(labels)) {
    const before = valueAt(patched, 'spec', ...TEMPLATE_LABELS, key);
    if (before === undefined) {
      context.note(
        ['spec', ...TEMPLATE_LABELS, key],
        'a cluster that has this object also selects by this label. A selector cannot change, so add the label to it or recreate the object.',
      );
    } else if (before !== value) {
      fillField(spec, 'selector', {}, 'template');
      copyField(labels, key, ensureMapping(spec, 'selector', 'matchLabels'));
    }
  }
}

function keepStrategy(spec: Mapping, context: Context): void {
  const { role, patched } = context;
  if (valueAt(spec, 'strategy', 'type') !== 'Recreate') {
    if (role === 'patch') return;
    fillField(spec, 'strategy', {}, 'template');
    const rollingUpdate = ensureMapping(spec, 'strategy', 'rollingUpdate');
    fillField(rollingUpdate, 'maxSurge', 1);
    fillField(rollingUpdate, 'maxUnavailable', 1);
  } else if (patched && valueAt(patched, 'spec', 'strategy', 'type') !== 'Recreate') {
    // Clear the rolling update that the patched object now spells out, since Recreate forbids it.
    if (role === 'patch') ensureMapping(spec, 'strategy').rollingUpdate ??= null;
    else context.note(['spec', 'strategy', 'type'], 'see that it also removes rollingUpdate.');
  }
}

function updateOnDelete(spec: Mapping): void {
  fillField(spec, 'updateStrategy', {}, 'template');
  fillField(ensureMapping(spec, 'updateStrategy'), 'type', 'OnDelete');
}
