import fc from 'fast-check';
import { stringify } from 'yaml';
import { parseObjects } from '../../../../../testing/repository.ts';
import { mergeTexts } from '../testing/merge.ts';

const RUNS = { seed: 5, numRuns: 100 };

const scalar = fc.oneof(
  fc.integer({ min: 0, max: 3 }),
  fc.constantFrom(true, null, '', 'a', 'on', '007', 'x: y', '# no', 'two\nlines\n'),
);
const mappingOf = (value) =>
  fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), value, { minKeys: 1, noNullPrototype: true });
const { fields } = fc.letrec((tie) => ({
  fields: mappingOf(tie('value')),
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    tie('fields'),
    fc.array(scalar, { maxLength: 3 }),
    fc.array(tie('fields'), { maxLength: 3 }),
    fc
      .array(tie('fields'), { maxLength: 3 })
      .map((items) => items.map((item, index) => ({ name: `item${index}`, ...item }))),
  ),
}));
const resources = fc.array(fields, { minLength: 1, maxLength: 3 }).map((specs) =>
  specs.map((spec, index) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: `w${index}` },
    spec,
  })),
);
const layout = fc.record({
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  collectionStyle: fc.constantFrom('any', 'any', 'flow'),
  lineEnd: fc.constantFrom('\n', '\r\n'),
});
const choices = fc.array(
  fc.record({
    side: fc.constantFrom('local', 'upstream', 'neither'),
    action: fc.constantFrom('change', 'add', 'remove'),
  }),
  { minLength: 8, maxLength: 8 },
);

/** Gives each leaf to one side or to neither, and makes the edits of `sides`. */
function edit(objects, plan, sides) {
  let count = 0;
  const visit = (node) => {
    for (const [key, value] of Object.entries(node)) {
      if (typeof value === 'object' && value) visit(value);
      else if (key !== 'name') {
        const { side, action } = plan[count++ % plan.length];
        if (!sides.includes(side)) continue;
        if (action === 'change' || Array.isArray(node)) node[key] = `${side}${count}`;
        else if (action === 'add') node[`${key}${count}`] = side;
        else delete node[key];
      }
    }
  };
  const copies = JSON.parse(JSON.stringify(objects));
  for (const { spec } of copies) visit(spec);
  return copies;
}

const write = (objects, { lineEnd, ...style }) => ({
  'a.yaml': objects
    .map((object) => stringify(object, { ...style, compat: 'yaml-1.1' }))
    .join('---\n')
    .replaceAll('\n', lineEnd),
});

test('edits to different fields always both survive, whatever the layout of each side', async () => {
  await fc.assert(
    fc.asyncProperty(resources, choices, layout, layout, async (base, plan, ours, theirs) => {
      const { files, conflicts } = await mergeTexts(
        write(base, theirs),
        write(edit(base, plan, ['local']), ours),
        write(edit(base, plan, ['upstream']), theirs),
      );
      expect(conflicts).toEqual([]);
      expect(parseObjects(files['a.yaml'])).toEqual(edit(base, plan, ['local', 'upstream']));
    }),
    RUNS,
  );
});

test('where only one side changed, the result is that side, byte for byte', async () => {
  await fc.assert(
    fc.asyncProperty(
      resources,
      resources,
      layout,
      layout,
      async (before, after, oldLayout, newLayout) => {
        const [base, changed] = [write(before, oldLayout), write(after, newLayout)];
        expect((await mergeTexts(base, changed, base)).files).toEqual(changed);
        expect((await mergeTexts(base, base, changed)).files).toEqual(changed);
      },
    ),
    RUNS,
  );
});
