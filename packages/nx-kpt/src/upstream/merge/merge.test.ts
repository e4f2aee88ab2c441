import { configMap, kptfile, manifest } from '../../../../../testing/fixtures.ts';
import { parseObjects } from '../../../../../testing/repository.ts';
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
])('it merges %s', async (_title, specs, expected) => {
  const { files, conflicts } = await mergeSpecs(...specs);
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
])('it reports a conflict in %s for %j, %j and %j', async (field, ...specs) => {
  expect((await mergeSpecs(...specs)).conflicts).toMatchObject([
    { subject: `${field} of Widget w` },
  ]);
});

test("local layout, comments and line endings stay, and upstream's comments arrive", async () => {
  const crlf = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const local = (image) =>
    crlf(
      `# ours\n${HEAD}\nspec:\n    # why\n    size: 2   # kpt-set: \${size}\n    image: ${image}\n`,
    );
  const { files } = await mergeFile(
    `${HEAD}spec:\n  size: 1\n  image: a\n`,
    local('a'),
    `${HEAD}spec:\n  size: 1\n  image: b # pinned\n`,
  );
  expect(files['a.yaml']).toBe(local('b # pinned'));
});

test('a resource is followed to the file that upstream moved it to', async () => {
  const { files } = await mergeTexts(
    { 'a.yaml': widget({ a: 1, b: 1 }) },
    { 'a.yaml': widget({ a: 2, b: 1 }) },
    { 'moved/b.yaml': widget({ a: 1, b: 3 }) },
  );
  expect(files).toEqual({ 'moved/b.yaml': widget({ a: 2, b: 3 }) });
});

test('resources that were given another name and namespace here still get updates', async () => {
  const both = (prefix, namespace, added) =>
    ['one', 'two']
      .map((key) => configMap(prefix + key, namespace, { [key]: key, ...added }))
      .join('---\n');
  const { files } = await mergeFile(both('', 'a'), both('my-', 'b'), both('', 'a', { added: 'x' }));
  expect(files['a.yaml']).toBe(both('my-', 'b', { added: 'x' }));
});

test('a local deletion stands, and one upstream spares what was edited here', async () => {
  const file = (...names) => names.map((name) => configMap(name)).join('---\n');
  const edited = configMap('edited', undefined, { mine: 'x' });
  const { files, notes } = await mergeFile(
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

test('patches of one resource in different overlays are kept apart', async () => {
  const overlays = (dev, prod) => ({ 'dev/p.yaml': widget(dev), 'prod/p.yaml': widget(prod) });
  const { files } = await mergeTexts(
    overlays({ a: 1 }, { a: 1 }),
    overlays({ a: 2 }, { a: 1 }),
    overlays({ a: 1 }, { a: 3 }),
  );
  expect(files).toEqual(overlays({ a: 2 }, { a: 3 }));
});

test('a template that is not YAML merges as text', async () => {
  const template = (a, b) => `a: ${a}\n{{- if .x }}\nb: ${b}\n{{- end }}\n`;
  expect((await mergeFile(template(1, 1), template(2, 1), template(1, 3))).files['a.yaml']).toBe(
    template(2, 3),
  );
});

test('a text of which upstream rewrote thousands of lines still merges', async () => {
  const notes = (first, last) => ({
    'notes.txt': `${Array.from({ length: 5000 }, (_, line) => `${first} ${line}\n`).join('')}\n${last}\n`,
  });
  const { files, conflicts } = await mergeTexts(
    notes('a', 'b'),
    notes('a', 'mine'),
    notes('new', 'b'),
  );
  expect(conflicts).toEqual([]);
  expect(files).toEqual(notes('new', 'mine'));
});

test('a binary file that both sides changed is a conflict', async () => {
  const { conflicts } = await mergeTexts(
    { 'a.png': '\0a' },
    { 'a.png': '\0b' },
    { 'a.png': '\0c' },
  );
  expect(conflicts).toMatchObject([{ subject: 'the whole file' }]);
});

test('a conflict shows no value of a Secret, nor of a setter that fills one', async () => {
  const files = (password) => ({
    'secret.yaml': `apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  p: ${password} # kpt-set: \${password}\n`,
    'setters.yaml': configMap('setters', undefined, { password }),
    'prod.env': `P=${password}\n`,
  });
  const { conflicts } = await mergeTexts(files('hunter1'), files('hunter2'), files('hunter3'));
  expect(conflicts).toHaveLength(3);
  expect(JSON.stringify(conflicts)).not.toContain('hunter');
});

describe('a comment that was written here', () => {
  const [a, b] = [configMap('a', undefined, { x: 'a', z: 'b' }), configMap('b')];
  const explained = a.replace('  z:', '  # Why\n  z:');

  test('follows a resource that upstream moves to another file', async () => {
    const moved = { 'b.yaml': a.replace('x: a', 'x: c') };
    const { files } = await mergeTexts({ 'a.yaml': a }, { 'a.yaml': explained }, moved);
    expect(files).toEqual({ 'b.yaml': explained.replace('x: a', 'x: c') });
  });

  test('outlasts the field below it', async () => {
    const { files } = await mergeFile(a, explained, a.replace('  z: b\n', ''));
    expect(files['a.yaml']).toBe(explained.replace('  z: b\n', ''));
  });

  test('between documents outlasts the last of them', async () => {
    const { files } = await mergeTexts(
      { 'b.yaml': b },
      { 'b.yaml': `${b}---\n# kind: Later\n` },
      {},
    );
    expect(files).toEqual({ 'b.yaml': '# kind: Later\n' });
  });
});

describe('text', () => {
  const mergeText = (...texts) => mergeTexts(...texts.map((text) => ({ 'a.txt': text })));

  test('of which upstream reordered thousands of lines still merges', async () => {
    const lines = Array.from({ length: 3000 }, (_, line) => `line ${line}\n`);
    const text = (body, last) => `${body.join('')}${'.\n-\n'.repeat(3)}${last}\n`;
    const { files, conflicts } = await mergeText(
      text(lines, 'a'),
      text(lines, 'mine'),
      text(lines.toReversed(), 'a'),
    );
    expect(conflicts).toEqual([]);
    expect(files['a.txt']).toBe(text(lines.toReversed(), 'mine'));
  });

  test.each(['\n', '\r\n'])('has its conflicts at their local lines, with %j', async (end) => {
    const text = (...lines) => lines.join(end);
    const middle = ['=======', '<<<<<<< x', 'b', 'same'];
    const { files, conflicts } = await mergeText(
      text('top', ...middle, 'a', 'end', 'last'),
      text('top', ...middle, 'b', 'end', 'mine'),
      text('new', 'new', 'top', ...middle, 'c', 'end', 'theirs'),
    );
    expect(conflicts.map(({ locate, values }) => [locate().line, values])).toEqual([
      [6, { base: 'a', local: 'b', upstream: 'c' }],
      [8, { base: 'last', local: 'mine', upstream: 'theirs' }],
    ]);
    expect(files['a.txt']).toBe(text('new', 'new', 'top', ...middle, 'b', 'end', 'mine'));
  });
});

describe('pipeline steps that both sides add', () => {
  const step = (name, configMap, fields) => ({ image: `${name}:v0.2.0`, configMap, ...fields });
  const first = step('ensure-name-substring', { prepend: 'a' });
  const mergeSteps = async (local, upstream) => {
    const sides = [[], [local], [upstream]].map((added) => ({
      'sub/Kptfile': kptfile('sub', { mutators: [first, ...added] }),
    }));
    const { files, conflicts } = await mergeTexts(...sides);
    expect(conflicts).toEqual([]);
    return parseObjects(files['sub/Kptfile'])[0].pipeline.mutators.slice(1);
  };
  const labels = (key, fields) => step('set-labels', { [key]: 'x' }, fields);
  const byReference = (name) => ({ image: 'set-labels:v0.2.0', configRef: { kind: 'A', name } });

  test.each([
    ['selectors', labels('a', { selectors: [{ kind: 'Secret' }] }), labels('b')],
    ['exclusions', labels('a'), labels('b', { exclude: [{ kind: 'Secret' }] })],
    ['conditions', labels('a', { when: 'resources.size() > 1' }), labels('b')],
    [
      'selectors under one name',
      labels('a', { name: 'n', selectors: [{ name: 'a' }] }),
      labels('b', { name: 'n' }),
    ],
    ['references', byReference('a'), byReference('b')],
    [
      'arguments that only work together',
      step('search-replace', { 'by-path': 'a', 'put-value': 'x' }),
      step('search-replace', { 'by-value': 'b', 'put-value': 'x' }),
    ],
  ])(
    'stay apart when they differ in %s, and the local one runs last',
    async (_title, local, upstream) => {
      expect(await mergeSteps(local, upstream)).toEqual([upstream, local]);
    },
  );

  test('become one when that changes nothing', async () => {
    const [merged, ...others] = await mergeSteps(
      step('apply-setters', { a: 'x' }),
      step('apply-setters', { b: 'y' }),
    );
    expect([merged.configMap, others]).toEqual([{ a: 'x', b: 'y' }, []]);
  });
});

test.each([
  ['env', { value: 'a' }, { valueFrom: { fieldRef: { fieldPath: 'b' } } }],
  ['volumes', { emptyDir: {} }, { configMap: { name: 'b' } }],
])('two items of %s that were added under one name are a conflict', async (field, ...sources) => {
  const added = sources.map((source) => ({ [field]: [{ name: 'n', ...source }] }));
  const { conflicts } = await mergeSpecs({ other: 1 }, ...added);
  expect(conflicts).toMatchObject([{ subject: `spec.${field}[0] of Widget w` }]);
});
