import fc from 'fast-check';

export const SEEDED = { seed: 20_26, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };

const AWKWARD = [
  '1.10',
  '007',
  'no',
  'on',
  '1e3',
  'null',
  '~',
  '',
  'a,b',
  'a: b',
  'a #b',
  '# a',
  '"a"',
  "it's",
  'a\nb',
  'a\n',
  ' a',
  '- a',
  '*a',
  '${a}',
  '$&',
  '<<',
  '---',
  'é',
  '[a]',
  '0o7',
  '1:30',
  'a\r\nb',
  '\t',
];

/** Text that YAML likes to read as something else. */
export const awkwardText = fc.oneof(
  fc.constantFrom(...AWKWARD),
  fc.string({ unit: fc.constantFrom(...'ab1 :#-\n"\'\\{,'), maxLength: 8 }),
);

const key = fc.oneof(
  { weight: 9, arbitrary: fc.constantFrom('a', 'b', 'c', 'name', 'y', 'x.io/k') },
  { weight: 1, arbitrary: fc.constantFrom('a b', '1', 'a: b', '#') },
);

export const { mapping } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(awkwardText, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('mapping'),
  ),
  mapping: fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
}));
