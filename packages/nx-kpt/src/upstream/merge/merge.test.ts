import { configMap, manifest } from '../../../../../e2e/support/fixtures.ts';
import { parseObjects } from '../../../../../e2e/support/workspace.ts';
import { mergeTexts } from '../testing/merge.ts';

const HEAD = 'apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\n';
const widget = (spec) => HEAD + manifest({ spec });
const mergeFile = (base, local, upstream) =>
  mergeTexts({ 'a.yaml': base }, { 'a.yaml': local }, { 'a.yaml': upstream });
const mergeSpecs = (...specs) => mergeFile(...specs.map(widget));
const named = (...pairs) => ({ env: pairs.map(([name, value]) => ({ name, value })) });

test.each([
  [
    'items by name, though upstream reordered them',
    [named(['a', 1], ['b', 1]), named(['a', 2], ['b', 1]), named(['b', 3], ['a', 1])],
    named(['b', 3], ['a', 2]),
  ],
  [
    'items that each side added or removed',
    [named(['a', 1], ['b', 1]), named(['b', 1], ['c', 1]), named(['a', 1], ['b', 1], ['d', 1])],
    named(['b', 1], ['c', 1], ['d', 1]),
  ],
  [
    'ports by number and protocol',
    [
      { ports: [{ port: 53 }, { port: 53, protocol: 'UDP' }] },
      {
        ports: [
          { port: 53, targetPort: 1 },
          { port: 53, protocol: 'UDP' },
        ],
      },
      { ports: [{ port: 53, protocol: 'UDP', targetPort: 2 }, { port: 53 }] },
    ],
    {
      ports: [
        { port: 53, protocol: 'UDP', targetPort: 2 },
        { port: 53, targetPort: 1 },
      ],
    },
  ],
  [
    'items with no key',
    [
      { rules: [{ resources: ['pods'], verbs: ['get'] }] },
      { rules: [{ resources: ['pods'], verbs: ['get', 'list'] }] },
      {
        rules: [
          { resources: ['jobs'], verbs: ['*'] },
          { resources: ['pods', 'nodes'], verbs: ['get'] },
        ],
      },
    ],
    {
      rules: [
        { resources: ['jobs'], verbs: ['*'] },
        { resources: ['pods', 'nodes'], verbs: ['get', 'list'] },
      ],
    },
  ],
  [
    'flags with their values',
    [{ args: ['run'] }, { args: ['run', '--a', 'x'] }, { args: ['run', '--b', 'x'] }],
    { args: ['run', '--a', 'x', '--b', 'x'] },
  ],
  [
    'the lines of a file inside a field',
    [{ file: 'a\nb\nc\n' }, { file: 'A\nb\nc\n' }, { file: 'a\nb\nC\n' }],
    { file: 'A\nb\nC\n' },
  ],
  [
    'the same edit on both sides',
    [
      { a: 1, b: 1 },
      { a: 2, b: 2 },
      { a: 2, b: 1 },
    ],
    { a: 2, b: 2 },
  ],
])('it merges %s', (_title, specs, expected) => {
  const { files, conflicts } = mergeSpecs(...specs);
  expect(conflicts).toEqual([]);
  expect(parseObjects(files['a.yaml'])[0].spec).toEqual(expected);
});

test.each([
  ['spec.a', { a: 1, b: 1 }, { b: 1 }, { a: 2, b: 1 }],
  ['spec.a', { b: 1 }, { a: 1, b: 1 }, { a: 2, b: 1 }],
  ['spec.a', { a: { b: 1 } }, { a: { b: 2 } }, { a: 'text' }],
  ['spec.args[0]', { args: ['--n=1'] }, { args: ['--n=2'] }, { args: ['--n=3'] }],
  ['spec.args[1]', { args: ['run'] }, { args: ['run', '--n=2'] }, { args: ['run', '--n=3'] }],
  ['spec.env[0]', named(['a', 1], ['b', 1]), named(['a', 2], ['b', 1]), named(['b', 1])],
])('it reports a conflict in %s for %j, %j and %j', (field, ...specs) => {
  expect(mergeSpecs(...specs).conflicts).toMatchObject([{ subject: `${field} of Widget w` }]);
});

test("local layout, comments and line endings stay, and upstream's comments arrive", () => {
  const crlf = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const local = (image) =>
    crlf(
      `# ours\n${HEAD}\nspec:\n    # why\n    size: 2   # kpt-set: \${size}\n    image: ${image}\n`,
    );
  const { files } = mergeFile(
    `${HEAD}spec:\n  size: 1\n  image: a\n`,
    local('a'),
    `${HEAD}spec:\n  size: 1\n  image: b # pinned\n`,
  );
  expect(files['a.yaml']).toBe(local('b # pinned'));
});

test('a resource is followed to the file that upstream moved it to', () => {
  const { files } = mergeTexts(
    { 'a.yaml': widget({ a: 1, b: 1 }) },
    { 'a.yaml': widget({ a: 2, b: 1 }) },
    { 'moved/b.yaml': widget({ a: 1, b: 3 }) },
  );
  expect(files).toEqual({ 'moved/b.yaml': widget({ a: 2, b: 3 }) });
});

test('resources that were given another name and namespace here still get updates', () => {
  const both = (prefix, namespace, added) =>
    ['one', 'two']
      .map((key) => configMap(prefix + key, namespace, { [key]: key, ...added }))
      .join('---\n');
  const { files } = mergeFile(both('', 'a'), both('my-', 'b'), both('', 'a', { added: 'x' }));
  expect(files['a.yaml']).toBe(both('my-', 'b', { added: 'x' }));
});

test('a local deletion stands, and one upstream spares what was edited here', () => {
  const file = (...names) => names.map((name) => configMap(name)).join('---\n');
  const edited = configMap('edited', undefined, { mine: 'x' });
  const { files, notes } = mergeFile(
    file('deleted', 'plain', 'edited'),
    `${file('plain')}---\n${edited}`,
    configMap('deleted', undefined, { theirs: 'x' }),
  );
  expect(files['a.yaml']).toBe(edited);
  expect(notes).toEqual([
    expect.stringMatching(/ConfigMap deleted .* stays deleted/),
    expect.stringMatching(/ConfigMap edited .* so it stays/),
  ]);
});

test('patches of one resource in different overlays are kept apart', () => {
  const overlays = (dev, prod) => ({ 'dev/p.yaml': widget(dev), 'prod/p.yaml': widget(prod) });
  const { files } = mergeTexts(
    overlays({ a: 1 }, { a: 1 }),
    overlays({ a: 2 }, { a: 1 }),
    overlays({ a: 1 }, { a: 3 }),
  );
  expect(files).toEqual(overlays({ a: 2 }, { a: 3 }));
});

test('a template that is not YAML merges as text', () => {
  const template = (a, b) => `a: ${a}\n{{- if .x }}\nb: ${b}\n{{- end }}\n`;
  expect(mergeFile(template(1, 1), template(2, 1), template(1, 3)).files['a.yaml']).toBe(
    template(2, 3),
  );
});

test('a text of which upstream rewrote thousands of lines still merges', () => {
  const notes = (first, last) => ({
    'notes.txt': `${Array.from({ length: 5000 }, (_, line) => `${first} ${line}\n`).join('')}\n${last}\n`,
  });
  const { files, conflicts } = mergeTexts(notes('a', 'b'), notes('a', 'mine'), notes('new', 'b'));
  expect(conflicts).toEqual([]);
  expect(files).toEqual(notes('new', 'mine'));
});

test('a binary file that both sides changed is a conflict', () => {
  const { conflicts } = mergeTexts({ 'a.png': '\0a' }, { 'a.png': '\0b' }, { 'a.png': '\0c' });
  expect(conflicts).toMatchObject([{ subject: 'the whole file' }]);
});

test('a conflict shows no value of a Secret, nor of a setter that fills one', () => {
  const files = (password) => ({
    'secret.yaml': `apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  p: ${password} # kpt-set: \${password}\n`,
    'setters.yaml': configMap('setters', undefined, { password }),
    'prod.env': `P=${password}\n`,
  });
  const { conflicts } = mergeTexts(files('hunter1'), files('hunter2'), files('hunter3'));
  expect(conflicts).toHaveLength(3);
  expect(JSON.stringify(conflicts)).not.toContain('hunter');
});

describe('a comment that was written here', () => {
  const [a, b] = [configMap('a', undefined, { x: 'a', z: 'b' }), configMap('b')];
  const explained = a.replace('  z:', '  # Why\n  z:');

  test('follows a resource that upstream moves to another file', () => {
    const moved = { 'b.yaml': a.replace('x: a', 'x: c') };
    const { files } = mergeTexts({ 'a.yaml': a }, { 'a.yaml': explained }, moved);
    expect(files).toEqual({ 'b.yaml': explained.replace('x: a', 'x: c') });
  });

  test('outlasts the field below it', () => {
    const { files } = mergeFile(a, explained, a.replace('  z: b\n', ''));
    expect(files['a.yaml']).toBe(explained.replace('  z: b\n', ''));
  });

  test('between documents outlasts the last of them', () => {
    const { files } = mergeTexts({ 'b.yaml': b }, { 'b.yaml': `${b}---\n# kind: Later\n` }, {});
    expect(files).toEqual({ 'b.yaml': '# kind: Later\n' });
  });
});
