import { readYaml } from '../yaml/read.ts';
import { writeYaml } from '../yaml/write.ts';
import { substitute } from './substitute.ts';

/** Sets values in a document, and reads what would be written of it. */
function fill(text, values, { known = {}, strings = [] } = {}) {
  const [{ value: object }] = readYaml(text, 'a.yaml');
  substitute(
    { object, file: 'a.yaml' },
    {
      values: new Map(Object.entries(values)),
      strings: new Set(strings),
      knownValue: (_file, name) => known[name],
    },
  );
  return readYaml(writeYaml(object), 'a.yaml')[0].value;
}

test.each(['0044710', 'no', 'on', '1e3', '4', 'true', 'null'])(
  '%s stays a string in a label and a variable',
  (rev) => {
    const text =
      'metadata:\n  labels:\n    build: abcdef1 # kpt-set: ${rev}\nenv:\n- value: 1 # kpt-set: ${rev}\n';
    expect(fill(text, { rev })).toEqual({
      metadata: { labels: { build: rev } },
      env: [{ value: rev }],
    });
  },
);

test.each([
  ['1', '4', 4],
  ['COUNT', '4', 4],
  ['"1"', '4', '4'],
  ['false', 'true', true],
  ['true', 'no', false],
  ['0.1', '0.50', 0.5],
  ['0600', '0644', 420],
  ['x', '1.10', '1.10'],
  ['x', 'no', 'no'],
  ['1', '007', '007'],
  ['808', 'maple', 'maple'],
  ['1', '', ''],
  ['x', '${v}', '${v}'],
])('a field holding %s takes %j as %j', (current, v, expected) => {
  expect(fill(`field: ${current} # kpt-set: \${v}`, { v }).field).toBe(expected);
});

test.each([
  'httpHeaders:\n- value: x',
  'sysctls:\n- value: x',
  'volumeAttributes:\n  size: x',
  'claimName: x',
  'nameSuffix: x',
  'labels:\n- pairs:\n    version: x',
  'kind: StorageClass\nparameters:\n  iops: x',
])('digits stay a string in %j', (text) => {
  expect(JSON.stringify(fill(`${text} # kpt-set: \${v}`, { v: '2' }))).toContain(':"2"');
});

test('an empty field takes a list, unless only a string can stand there', () => {
  const text = 'args: # kpt-set: ${v}\nenv:\n- value: # kpt-set: ${v}\n';
  expect(fill(text, { v: '[x]' })).toEqual({ args: ['x'], env: [{ value: '[x]' }] });
});

test('a setter that is declared a string gives one', () => {
  expect(
    fill('tenant: maple # kpt-set: ${tenant}', { tenant: '808' }, { strings: ['tenant'] }).tenant,
  ).toBe('808');
});

test('a field that already has the value of a string setter keeps its type', () => {
  const text = 'tenant: 808 # kpt-set: ${tenant}';
  expect(fill(text, { tenant: '808' }, { strings: ['tenant'] }).tenant).toBe(808);
});

test('an alias follows its marked anchor', () => {
  expect(fill('a: &x old # kpt-set: ${v}\nb: *x', { v: 'new' })).toEqual({ a: 'new', b: 'new' });
});

describe('a list', () => {
  const text = 'args: # kpt-set: ${flags}\n- a\n- b\n';

  test.each([
    ['[]', []],
    ['', []],
    ['- x', ['x']],
    ['[--port, 80]', ['--port', '80']],
  ])('takes %j', (flags, args) => {
    expect(fill(text, { flags })).toEqual({ args });
  });

  test('refuses a scalar, without printing it', () => {
    expect(() => fill(text, { flags: 'hunter2' })).toThrow(
      /^a\.yaml:1: this field is a list(?![^]*hunter2)/,
    );
  });
});

describe('a pattern with only some of its setters', () => {
  const name = 'name: north-bay-cold-two # kpt-set: ${site}-${shard}';

  test('is left alone when it has none', () => {
    expect(fill(name, { other: 'x' }).name).toBe('north-bay-cold-two');
  });

  test('reads the others back from the field', () => {
    expect(fill('image: nginx:1 # kpt-set: ${image}:${tag}', { tag: '2' }).image).toBe('nginx:2');
    expect(fill(name, { site: 'north-bay' }).name).toBe('north-bay-cold-two');
  });

  test('uses known values where the split is ambiguous', () => {
    expect(fill(name, { site: 'south' }, { known: { shard: 'cold-two' } }).name).toBe(
      'south-cold-two',
    );
    expect(
      fill('name: vpc # kpt-set: ${lead}${net}', { net: 'lan' }, { known: { lead: '' } }).name,
    ).toBe('lan');
    expect(fill(`${name}\nshard: cold-two # kpt-set: \${shard}`, { site: 'south' }).name).toBe(
      'south-cold-two',
    );
  });

  test('refuses to guess', () => {
    expect(() => fill(name, { site: 'south' })).toThrow(
      'a.yaml:1: the marker needs the setter "shard"',
    );
  });
});
