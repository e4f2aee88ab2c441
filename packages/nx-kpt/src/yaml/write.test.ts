import fc from 'fast-check';
import { parse } from 'yaml';
import { readYaml } from './read.ts';
import { SEEDED, mapping } from './testing/arbitraries.ts';
import { writeYaml } from './write.ts';

test('what is written reads back the same, here and in YAML 1.1 and 1.2', () => {
  fc.assert(
    fc.property(mapping, (document) => {
      const text = writeYaml(document);
      expect(readYaml(text, 'a.yaml')[0].value).toEqual(document);
      expect(parse(text, { version: '1.1' })).toEqual(document);
      expect(parse(text, { version: '1.2' })).toEqual(document);
    }),
    SEEDED,
  );
});

test('comments, quotes and the spelling of numbers are written back', () => {
  const text =
    '# top\nmode: 0755 # octal\nargs: # kpt-set: ${args}\n  - "a"\n  # above\n  - b: 1.10\nscript: | # block\n  run\n';
  const [{ value }] = readYaml(text, 'a.yaml');
  expect(writeYaml(value)).toBe(text);
  expect(writeYaml(value, { comments: false })).not.toContain('#');
});
