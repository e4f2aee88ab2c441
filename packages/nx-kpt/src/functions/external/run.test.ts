import { chmodSync } from 'node:fs';
import fc from 'fast-check';
import { configMap, kptPackage, manifest } from '../../../../../testing/fixtures.ts';
import { isRunning, until } from '../../../../../testing/processes.ts';
import { Repository, parseObjects } from '../../../../../testing/repository.ts';
import { cloneResource } from '../../kubernetes/object.ts';
import { parseResources } from '../../package/resources.ts';
import { Sources } from '../../package/sources.ts';
import { SecretMasker } from '../../secrets/masker.ts';
import { createShared } from '../../support/collections.ts';
import { triviaAt } from '../../yaml/trivia.ts';
import { identityOf, scriptsOf } from './identity.ts';
import { runExternal } from './run.ts';

const marked = `apiVersion: v1
kind: ConfigMap
metadata:
  name: marked
data:
  size: small # kpt-set: \${size}
`;

function packageWith(step, files = {}, stage = 'mutators') {
  const repository = new Repository({
    ...kptPackage('apps/top', { 'own.yaml': marked }, { [stage]: [step] }),
    ...kptPackage('apps/top/sub', { 'deep/two.yaml': `${configMap('a')}---\n${configMap('b')}` }),
    ...files,
  });
  for (const file of Object.keys(files).filter((name) => name.endsWith('.sh')))
    chmodSync(repository.path(file), 0o755);
  const sources = new Sources(repository.root);
  const [parsed] = sources.kptfile('apps/top')[stage];
  const resources = ['apps/top/sub/deep/two.yaml', 'apps/top/own.yaml'].flatMap((file) =>
    parseResources(sources.text(file), file, 'apps/top'),
  );
  const run = (environment, input) =>
    runExternal(
      parsed,
      { resources: resources.map(cloneResource), directory: 'apps/top', ...input },
      {
        sources,
        secrets: new SecretMasker(),
        allowExec: true,
        functionTimeout: 60,
        ...environment,
      },
    );
  return { repository, sources, step: parsed, resources, run };
}

const script = (body, stage) =>
  packageWith({ exec: './fn.sh' }, { 'apps/top/fn.sh': `#!/bin/sh\n${body}\n` }, stage);
const appending = (...items) => script(`cat; cat <<'END'\n${manifest(items)}END`);
const made = (name, metadata) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, ...metadata },
});

describe('the protocol', () => {
  test('a function gets items with their places and comments, and its config', async () => {
    const { repository, run } = script('tee seen.txt');
    await run({}, { config: made('config') });
    const text = repository.read('apps/top/seen.txt');
    const [{ kind, items, functionConfig }] = parseObjects(text);

    expect([kind, functionConfig]).toEqual(['ResourceList', made('config')]);
    expect(text).toContain('size: small # kpt-set: ${size}');
    expect(items[1].metadata.annotations).toMatchObject({
      'internal.config.kubernetes.io/path': 'deep/two.yaml',
      'config.kubernetes.io/path': 'deep/two.yaml',
      'internal.config.kubernetes.io/index': '1',
      'config.kubernetes.io/index': '1',
      'internal.config.kubernetes.io/package-path': repository.path('apps/top/sub'),
    });
  });

  test('any data comes back from cat as it was, in its file and on its line', async () => {
    const { run, resources } = packageWith({ exec: 'cat' });
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('no', '007', '1.10', 'a\n b\n', '- #'),
    );
    const data = fc.jsonValue({ maxDepth: 3, stringUnit: text });
    const generated = fc.sample(data, { seed: 5, numRuns: 300 }).map((spec, index) => ({
      object: { ...made(`made-${index}`), spec: JSON.parse(JSON.stringify(spec)) },
      file: 'apps/top/sub/made.yaml',
      line: index,
    }));
    const input = [...resources, ...generated];
    expect((await run({}, { resources: input.map(cloneResource) })).resources).toEqual(input);
  });

  test('a marker that the function drops comes back, with its line in the source', async () => {
    const { resources } = await packageWith({ exec: "sed 's/small #.*/large/'" }).run();
    const { data } = resources.at(-1).object;
    expect(data).toEqual({ size: 'large' });
    expect(triviaAt(data, 'size')).toMatchObject({ comment: ' kpt-set: ${size}', line: 6 });
  });

  test("new resources land where they say, or else at kpt's default path", async () => {
    const placed = { annotations: { 'config.kubernetes.io/path': 'sub/placed.yaml' } };
    const { resources } = await appending(
      made('a'),
      made('b', { namespace: 'shop' }),
      made('c', placed),
    ).run();
    expect(resources.slice(3)).toEqual([
      { object: made('a'), file: 'apps/top/service_a.yaml' },
      { object: made('b', { namespace: 'shop' }), file: 'apps/top/shop/service_b.yaml' },
      { object: made('c'), file: 'apps/top/sub/placed.yaml' },
    ]);
  });

  test('a function moves a resource by changing either path annotation', async () => {
    const { resources } = await packageWith({
      exec: "sed '/ config.kubernetes.io.path/s/own/moved/'",
    }).run();
    expect(resources.at(-1).file).toBe('apps/top/moved.yaml');
  });

  test.each([
    ['a path outside the package', "sed 's|own.yaml|../own.yaml|'", 'outside its package'],
    ['two resources at one place', `sed '/index:/s/1/0/'`, 'two resources at one place'],
    ['what is not a resource', "sed '/kind: ConfigMap/d'", 'it has no kind'],
    ['what is not YAML', "echo '{'", 'not valid YAML'],
    ['nothing', 'true', 'would remove every resource'],
  ])('a function that prints %s fails at its step', async (_title, exec, message) => {
    const failure = packageWith({ exec }).run();
    await expect(failure).rejects.toThrow(message);
    await expect(failure).rejects.toThrow(`apps/top/Kptfile:9: the function "${exec}"`);
  });

  test('a validator need not print anything', async () => {
    const { run, resources } = script('exit 0', 'validators');
    expect(await run()).toEqual({ resources, results: [] });
  });

  const results = manifest({
    results: [
      {
        severity: 'warning',
        message: 'too big',
        resourceRef: { kind: 'ConfigMap', name: 'b' },
        field: { path: 'data' },
      },
      { message: 'checked' },
    ],
  });

  test('results keep their severity, and point at the source', async () => {
    expect((await script(`cat; echo '${results}'`).run()).results).toEqual([
      {
        severity: 'warning',
        message: 'data: too big',
        at: { file: 'apps/top/sub/deep/two.yaml', line: 8 },
      },
      { severity: 'info', message: 'checked' },
    ]);
  });

  test('a failure shows the exit code, the results and stderr', async () => {
    await expect(script(`cat; echo '${results}'; echo oops >&2; exit 3`).run()).rejects.toThrow(
      'failed with exit code 3.\napps/top/sub/deep/two.yaml:8: warning: data: too big\ninfo: checked\noops',
    );
  });

  test("a failure never shows a Secret's values", async () => {
    const secret = {
      ...made('s'),
      kind: 'Secret',
      data: { a: btoa('hunter2') },
      stringData: { b: 'open\nsesame' },
    };
    const secrets = new SecretMasker();
    secrets.addObjects([secret]);
    const { message } = await script('cat >&2; echo hunter2 >&2; exit 1')
      .run({ secrets }, { resources: [{ object: secret, file: 'apps/top/secret.yaml' }] })
      .catch((error) => error);
    expect(message).toContain('a: ***');
    expect(message).not.toMatch(/hunter2|aHVudGVy|sesame/);
  });
});

describe('exec', () => {
  test('is refused without allowExec, before anything runs', async () => {
    const { run, repository } = script('touch ran; cat');
    await expect(run({ allowExec: false })).rejects.toThrow('"allowExec": true');
    expect(repository.exists('apps/top/ran')).toBe(false);
  });

  test('splits its words as a shell does, but expands nothing', async () => {
    const { resources } = await packageWith({ exec: `sed "s/small/$HOME *; b/"` }).run();
    expect(resources.at(-1).object.data.size).toBe('$HOME *; b');
  });

  test.each([
    ['./fn.sh', 'apps/top/fn.sh', 'apps/top'],
    ['sh top/fn.sh', 'apps/top/fn.sh', 'apps'],
    ['tools/fn.sh', 'tools/fn.sh', '.'],
    ['../../tools/fn.sh', 'tools/fn.sh', 'apps/top'],
    ['sh -c "tools/fn.sh | cat"', 'tools/fn.sh', '.'],
  ])('%s finds %s by running in %s', async (exec, file, folder) => {
    const { run, repository, step, sources } = packageWith(
      { exec },
      { [file]: '#!/bin/sh\ntouch ran; cat' },
    );
    await run();
    expect(repository.exists(`${folder}/ran`)).toBe(true);
    expect(
      scriptsOf({ step, directory: 'apps/top', context: { sources, shared: createShared() } }),
    ).toEqual([file]);
  });

  test.each([
    ['./missing.sh', './missing.sh was not found'],
    ['./own.yaml', 'chmod +x ./own.yaml'],
    ['sed "a', 'close every quote'],
  ])('%s cannot start, and says why', async (exec, message) => {
    await expect(packageWith({ exec }).run()).rejects.toThrow(message);
  });

  test('a timeout ends the script and what it started', async () => {
    const { run, repository } = script("trap '' TERM; sleep 600 & echo $! > pid; wait");
    await expect(run({ functionTimeout: 1 })).rejects.toThrow('timed out after 1 second');
    await until(() => !isRunning(Number(repository.read('apps/top/pid'))));
  });

  test('the fingerprint is the same in another checkout, and follows every file that is named', async () => {
    const fingerprint = (files) => {
      const all = { 'tools/fn.sh': 'a', 'tools/rules.txt': 'a', 'tools/other.txt': 'a', ...files };
      const { step, sources } = packageWith(
        { exec: 'sh tools/fn.sh --rules=tools/rules.txt' },
        all,
      );
      return identityOf({
        step,
        directory: 'apps/top',
        context: { sources, shared: createShared() },
      });
    };
    const first = await fingerprint({});
    expect(await fingerprint({ 'tools/other.txt': 'b' })).toBe(first);
    expect(await fingerprint({ 'tools/fn.sh': 'b' })).not.toBe(first);
    expect(await fingerprint({ 'tools/rules.txt': 'b' })).not.toBe(first);
  });
});
