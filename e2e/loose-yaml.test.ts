import { execa } from 'execa';
import fc from 'fast-check';
import { parseResources, withoutBodies } from '../packages/nx-kpt/src/package/resources.ts';
import { Sources } from '../packages/nx-kpt/src/package/sources.ts';
import { Packages } from '../packages/nx-kpt/src/render/testing/render.ts';
import { mergeTexts } from '../packages/nx-kpt/src/upstream/testing/merge.ts';
import { writeRequests } from '../packages/nx-kpt/src/values/requests.ts';
import { kptPackage } from '../testing/fixtures.ts';
import { describeWith } from '../testing/programs.ts';
import { isolatedEnv } from './support/workspace.ts';

const widget = (name, spec) =>
  `apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: ${name}\nspec:\n${spec}\n`;

const LOOSE = widget(
  'loose',
  `  args: [
    one,
  "old", # kpt-set: \${tag}
  ]
  selector: {
app: web
}
  text: "two
  lines"
  tag: "old"# kpt-set: \${tag}
  script: ># note
    run
  mine: 1
  theirs: 1`,
);

test('set changes only the marked values of a loosely spaced file', async () => {
  const packages = new Packages(kptPackage('app', { 'a.yaml': LOOSE }, { values: { tag: 'old' } }));
  await writeRequests(new Sources(packages.root), [
    { directory: 'app', environment: 'default', values: 'tag=new' },
  ]);
  expect(packages.read('app/a.yaml')).toBe(LOOSE.replaceAll('old', 'new'));
});

test('a pull merges such a file and keeps every other byte', async () => {
  const mine = (text) => text.replace('mine: 1', 'mine: 2');
  const theirs = (text) => text.replace('theirs: 1', 'theirs: 2').replace('one,', 'uno,');
  const sides = [LOOSE, mine(LOOSE), theirs(LOOSE)].map((text) => ({ 'a.yaml': text }));
  expect((await mergeTexts(...sides)).files).toEqual({ 'a.yaml': mine(theirs(LOOSE)) });
});

test('the project graph finds its object', () => {
  const resources = parseResources(withoutBodies(LOOSE), 'a.yaml', '.');
  expect(resources.map(({ object }) => object.metadata.name)).toEqual(['loose']);
});

describeWith(['kubectl'], 'beside kubectl', () => {
  const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.flat().join(''));
  const just = fc.constantFrom;
  const lineBreak = joined(just('\n', '\n\n'), just('', ' ', '  ', '     '));
  const gap = fc.oneof(just('', ' '), lineBreak, joined(just(' # c'), lineBreak));
  const quoted = just('"', "'").chain((quote) =>
    joined(just(quote), fc.array(fc.oneof(just('a', ' #b', 'k: v', ']'), lineBreak)), just(quote)),
  );
  const { flow } = fc.letrec((tie) => ({
    member: fc.oneof({ maxDepth: 2 }, joined(just('p'), lineBreak, just('q')), quoted, tie('flow')),
    flow: fc.oneof(
      joined(just('[', '[#c\n'), gap, tie('member'), gap, just(', z', ',#c\n'), gap, just(']')),
      joined(just('{'), gap, just('k: '), gap, tie('member'), gap, just('}')),
    ),
  }));
  const value = fc.oneof(
    joined(fc.oneof(flow, quoted), just('', '# c', ' # c')),
    joined(just('>', '|-'), just('# c\n      a\n      b')),
  );
  const spec = joined(just('  a: ', '  a:\n  - ', '  a:\n  - b: '), value, just('\n  z: 1'));

  test('loosely spaced YAML reads the same', async () => {
    const input = fc
      .sample(spec, { seed: 2026, numRuns: 300 })
      .map((text, index) => widget(`w${index}`, text))
      .join('---\n');
    const { stdout } = await execa('kubectl', 'label --local -f - -o json absent-'.split(' '), {
      input,
      env: isolatedEnv,
      extendEnv: false,
    });
    const theirs = JSON.parse(`[${stdout.replaceAll('\n}\n{', '},{')}]`);
    const ours = parseResources(input, 'a.yaml', '.');
    expect(ours.map(({ object }) => object.spec)).toEqual(theirs.map((object) => object.spec));
  });
});
