import fc from 'fast-check';
import { kptPackage } from '../../../../../testing/fixtures.ts';
import { readYaml } from '../../yaml/read.ts';
import { writeInline } from '../../yaml/write.ts';
import { mark, oldKptfile, setter, substitution, widget } from './testing/old-packages.ts';
import { OldPackages } from './testing/run.ts';

function migrated(definitions, text, files = {}) {
  const packages = new OldPackages({
    'app/Kptfile': oldKptfile(definitions),
    'app/w.yaml': text,
    ...files,
  });
  const report = packages.migrate();
  return { packages, report, text: packages.read('app/w.yaml') };
}

describe('markers', () => {
  test.each([
    '# {"$kpt-set":"size"}',
    '#{ "$kpt-set": "size" }',
    '# {"$openapi":"size"}',
    '# {"$ref":"#/definitions/io.k8s.cli.setters.size"}',
  ])('%s becomes a v1 marker, and its value goes to setters.yaml', (comment) => {
    const { packages, text } = migrated([setter('size', '3')], widget(`size: 3   ${comment}`));
    expect(text).toBe(widget('size: 3   # kpt-set: ${size}'));
    expect(packages.object('app/setters.yaml').data).toEqual({ size: '3' });
  });

  test('substitutions become patterns, nested ones and those whose markers overlap too', () => {
    const { text } = migrated(
      [
        setter('name', 'nginx'),
        setter('tag', '1.10'),
        substitution('image', 'IMAGE:IMAGE_TAG', {
          IMAGE: 'setters.name',
          IMAGE_TAG: 'setters.tag',
        }),
        substitution('full', '${tag}/$&/${image}', {
          '${tag}': 'setters.name',
          '${image}': 'substitutions.image',
        }),
      ],
      widget(`image: nginx/$&/nginx:1.10 ${mark('full')}`),
    );
    expect(text).toBe(widget('image: nginx/$&/nginx:1.10 # kpt-set: ${name}/$&/${name}:${tag}'));
  });

  test.each([
    [
      [`zones: ${mark('zones')}`, '- a', '- "1"'],
      ['zones: # kpt-set: ${zones}', '- a', '- "1"'],
    ],
    [
      [mark('zones'), 'zones:', '- a', '- "1"'],
      ['zones: # kpt-set: ${zones}', '- a', '- "1"'],
    ],
    [[`zones: [a, "1"] ${mark('zones')}`], ['zones: [a, "1"] # kpt-set: ${zones}']],
  ])('the list %j has a list setter', async (before, after) => {
    const { packages, text, report } = migrated(
      [setter('zones', ['a', '1'], { type: 'array' })],
      widget(...before),
    );
    expect(text).toBe(widget(...after));
    expect(report).not.toContain('Check');
    expect(await packages.specOf('app')).toEqual({ zones: ['a', '1'] });
  });

  test('nothing else changes in a file with CRLF, a byte-order mark, anchors and empty documents', async () => {
    const saved = (marker) =>
      `\uFEFF# banner\n---\n${widget(`a: &x 'v' ${marker}`, 'b: *x', `c: |- ${marker}`, '  v')}---\n`.replaceAll(
        '\n',
        '\r\n',
      );
    const { packages, text } = migrated([setter('a', 'v')], saved(mark('a')));
    expect(text).toBe(saved('# kpt-set: ${a}'));
    expect(await packages.specOf('app')).toEqual({ a: 'v', b: 'v', c: 'v' });
  });

  test('a marker that only a package above defines is converted too', () => {
    const { packages, text } = migrated([], widget(`a: v ${mark('a')}`), {
      Kptfile: oldKptfile([setter('a', 'v')]),
    });
    expect(text).toBe(widget('a: v # kpt-set: ${a}'));
    expect(packages.object('app/setters.yaml').data).toEqual({ a: 'v' });
  });

  test.each([
    ['has no definition', [`a: v ${mark('nowhere')}`]],
    ['is part of a cycle', [`a: v ${mark('loop')}`]],
    ['is on a mapping', [`a: ${mark('a')}`, '  b: v']],
    ['is on a list, for a setter that is none', [`a: [v] ${mark('a')}`]],
    ['is inside text', ['a: |', `  ${mark('a')}`, `  b: v ${mark('a')}`]],
    [
      'holds its own definition',
      ['a: v # {"type":"string","x-kustomize":{"setter":{"name":"a","value":"v"}}}'],
    ],
  ])('a marker that %s is left alone and listed', (_title, lines) => {
    const definitions = [setter('a', 'v'), substitution('loop', 'X', { X: 'substitutions.loop' })];
    const { text, report } = migrated(definitions, widget(...lines));
    expect(text).toBe(widget(...lines));
    expect(report).toMatch(/Left alone.*\n {2}app\/w.yaml:[67]: the marker/);
  });
});

describe('values', () => {
  test('a description and a string type are kept, and rules are listed', () => {
    const { packages, report } = migrated(
      [
        setter(
          'tier',
          'small',
          { type: 'string', description: 'How big\nit is', maxLength: 9 },
          { required: true, enumValues: { small: '0.50' } },
        ),
        { 'com.example.Widget': { type: 'object' } },
      ],
      widget(`cpu: "0.50" ${mark('tier')}`),
    );
    expect(packages.read('app/setters.yaml')).toContain(
      '    nx-kpt.dev/strings: tier\ndata:\n  # How big\n  # it is\n  tier: "0.50"\n',
    );
    expect(report).toContain('the rules of the setter "tier": maxLength, required, enumValues.');
    expect(report).toContain('the schema com.example.Widget.');
  });

  test('a setter follows its fields when they were all edited by hand', () => {
    const { packages, report } = migrated(
      [setter('tag', 'v1'), substitution('image', 'app:TAG', { TAG: 'setters.tag' })],
      widget(`image: app:v2 ${mark('image')}`, `tag: v2 ${mark('tag')}`),
    );
    expect(packages.object('app/setters.yaml').data).toEqual({ tag: 'v2' });
    expect(report).toContain('the setter "tag" takes the value that its fields hold');
  });

  test('a field that differs from the others gets a setter of its own, and no value is printed', () => {
    const { packages, text, report } = migrated(
      [setter('a', 'one')],
      widget(`x: one ${mark('a')}`, `z: hunter2 ${mark('a')}`),
    );
    expect(text).toBe(widget('x: one # kpt-set: ${a}', 'z: hunter2 # kpt-set: ${a-2}'));
    expect(packages.object('app/setters.yaml').data).toEqual({ a: 'one', 'a-2': 'hunter2' });
    expect(report).toContain('app/w.yaml:7: the field has a setter of its own, "a-2"');
    expect(report).not.toContain('hunter2');
  });

  test("a child's setter is renamed only if its parent would override it", async () => {
    const { packages, report } = migrated(
      [setter('a', 'outer'), setter('b', 'both')],
      widget(`a: outer ${mark('a')}`),
      {
        'app/db/Kptfile': oldKptfile([setter('a', 'inner'), setter('b', 'both')]),
        'app/db/w.yaml': widget(`a: inner ${mark('a')}`, `b: both ${mark('b')}`),
      },
    );
    expect(packages.object('app/db/setters.yaml').data).toEqual({ 'db-a': 'inner', b: 'both' });
    expect(await packages.specOf('app/db')).toEqual({ a: 'inner', b: 'both' });
    expect(report).toContain('app/db/Kptfile: the setter "a" is now "db-a"');
  });

  test('a child that is already in v1 is not touched, and keeps its values', async () => {
    const child = kptPackage(
      'app/db',
      { 'w.yaml': widget('a: inner # kpt-set: ${a}') },
      { values: { a: 'inner' } },
    );
    const { packages, text } = migrated(
      [setter('a', 'outer')],
      widget(`a: outer ${mark('a')}`),
      child,
    );
    expect(text).toBe(widget('a: outer # kpt-set: ${app-a}'));
    expect(await packages.specOf('app/db')).toEqual({ a: 'inner' });
    for (const [file, content] of Object.entries(child)) expect(packages.read(file)).toBe(content);
  });
});

test('whatever the definitions and fields, and in any order, no source or rendered value changes', async () => {
  const word = fc.constantFrom(
    'x',
    'x-y',
    '',
    '3',
    '007',
    '1.10',
    'no',
    'a: b',
    ' #',
    '${a}',
    '$&',
    'é\nb',
  );
  const name = fc.constantFrom('a', 'b', 'ab', 'nested', 'odd', 'list');
  const field = fc.record({ name, edited: fc.option(word, { freq: 2 }), quoted: fc.boolean() });
  const type = fc.constantFrom({}, { type: 'string' });
  const package_ = fc.record({
    a: word,
    b: word,
    glue: word,
    type,
    list: fc.array(word, { maxLength: 2 }),
    fields: fc.array(field, { minLength: 1, maxLength: 5 }),
  });
  const folders = ['top', 'top/mid', 'top/mid/low'];

  function filesOf(folder, { a, b, glue, type, list, fields }) {
    const texts = { a, b, ab: a + glue + b, nested: `${a}${glue}${b}/${a}`, odd: `\${b}${a}` };
    const lines = fields.map(({ name, edited, quoted }, index) => {
      const text = edited ?? texts[name];
      const bare = !quoted && /^[\w.-]+$/.test(text) ? text : JSON.stringify(text);
      return `f${index}: ${name === 'list' ? writeInline([edited === null ? list : [edited]], 0) : bare} ${mark(name)}`;
    });
    const definitions = [
      setter('a', a, type),
      setter('b', b),
      setter('list', list),
      substitution('ab', `A${glue}B`, { A: 'setters.a', B: 'setters.b' }),
      substitution('nested', 'AB/A', { AB: 'substitutions.ab', A: 'setters.a' }),
      substitution('odd', '${b}A', { A: 'setters.a' }),
    ];
    return {
      [`${folder}/Kptfile`]: oldKptfile(definitions),
      [`${folder}/w.yaml`]: widget(...lines),
    };
  }

  const trees = fc.tuple(package_, package_, package_);
  await fc.assert(
    fc.asyncProperty(trees, fc.shuffledSubarray(folders), async (tree, first) => {
      const files = Object.assign({}, ...tree.map((each, depth) => filesOf(folders[depth], each)));
      const packages = new OldPackages(files);
      for (const folder of [...first, 'top']) packages.migrate(folder);
      for (const folder of folders) {
        const file = `${folder}/w.yaml`;
        const [{ value }] = readYaml(files[file], file);
        expect(packages.read(file)).not.toContain('$kpt-set');
        expect(readYaml(packages.read(file), file)[0].value).toEqual(value);
        expect(await packages.render(folder)).toEqual([value]);
      }
    }),
    { seed: 7, numRuns: 100 },
  );
});
