import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { migrateText } from '../../packages/nx-kpt/src/migrate/apis/testing/run.ts';
import { findingsIn } from '../../packages/nx-kpt/src/validate/testing/run.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { strictDryRun } from '../support/dry-run.ts';
import { kptPackage, manifest } from '../../testing/fixtures.ts';
import { describeWith } from '../../testing/programs.ts';
import { TestWorkspace, parseObjects, shared } from '../support/workspace.ts';

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.yaml'));

/** What kustomize builds from each kustomization below a folder, where it can. */
async function buildAll(workspace, top) {
  const built = new Map();
  for (const file of filesIn(workspace.path(top))) {
    if (!file.endsWith('kustomization.yaml')) continue;
    const args = ['build', '--load-restrictor=LoadRestrictionsNone', join(top, dirname(file))];
    const options = { cwd: workspace.root, env: workspace.env, extendEnv: false, reject: false };
    const { failed, stdout } = await execa('kustomize', args, options);
    if (!failed) built.set(file, stdout);
  }
  return built;
}

const byIdentity = (objects) =>
  Object.fromEntries(
    objects.map((it) => [`${it.kind}/${it.metadata.namespace}/${it.metadata.name}`, it]),
  );

const withoutMarks = (crd) =>
  JSON.parse(JSON.stringify(crd), (key, value) =>
    key === 'x-kubernetes-preserve-unknown-fields' ? undefined : value,
  );

describeWith(['kustomize'], 'migrate-apis on kustomize folders', () => {
  test('makes the changes that the maintainers of Kubeflow Pipelines made by hand', async () => {
    const corpus = join(shared, 'corpus/removed-apis');
    const workspace = new TestWorkspace().copy(join(corpus, 'before'), 'old');
    await workspace.nx('generate nx-kpt:migrate-apis old');

    const read = (state, file) => readFileSync(join(corpus, state, file), 'utf8');
    const files = filesIn(join(corpus, 'before'));
    const edited = files.filter((file) => read('before', file) !== read('after', file));
    expect(edited).toHaveLength(18);
    for (const file of edited) expect(workspace.read(`old/${file}`)).toBe(read('after', file));
    // They left these for a later day.
    const others = files.filter((file) => workspace.read(`old/${file}`) !== read('after', file));
    for (const file of others)
      expect(read('after', file)).toMatch(/^apiVersion: .*k8s.io\/v1beta1$/m);
  });

  test.each([
    ['removed-apis/before', 16],
    ['kubeflow-1.4/upstream', 128],
  ])(
    'leaves every kustomization in %s building the converted form of what it built',
    async (folder, count) => {
      const workspace = new TestWorkspace().copy(join(shared, 'corpus', folder), 'old');
      const before = await buildAll(workspace, 'old');
      const report = await workspace.nx('generate nx-kpt:migrate-apis old');
      const after = await buildAll(workspace, 'old');

      // An overlay that had its base's CRD prune is listed, and the CRD keeps unknown fields.
      const listed = [...report.matchAll(/Definition (\S+): this patch no longer/g)].map(
        (it) => it[1],
      );
      const comparable = (objects) =>
        byIdentity(
          objects.map((it) => (listed.includes(it.metadata.name) ? withoutMarks(it) : it)),
        );
      expect(before.size).toBe(count);
      expect([...after.keys()]).toEqual([...before.keys()]);
      for (const [file, text] of before) {
        expect(comparable(parseObjects(after.get(file)))).toEqual(
          comparable(migrateText(text).objects),
        );
      }
    },
    900_000,
  );
});

describeWithCluster('the removed APIs of Kubeflow 1.4', (cluster) => {
  test('are all flagged, and once converted a real server accepts them all', async () => {
    const corpus = join(shared, 'corpus/kubeflow-1.4/expected');
    const workspace = new TestWorkspace();
    const names = filesIn(corpus).map((file) => file.replace('.yaml', ''));
    for (const name of names) {
      const text = readFileSync(join(corpus, `${name}.yaml`), 'utf8');
      workspace.write(kptPackage(`old/${name}`, { 'all.yaml': text }));
    }
    const readAll = () =>
      names.flatMap((name) => parseObjects(workspace.read(`old/${name}/all.yaml`)));
    const removalsIn = async () => {
      const { all } = await workspace.start('run-many -t validate --output-style=static');
      expect(all.match(/^Validated /gm)).toHaveLength(names.length);
      return all.match(/error: .* was removed in Kubernetes/g) ?? [];
    };
    const before = readAll();
    expect(await removalsIn()).toHaveLength(28);

    expect(await workspace.nx('generate nx-kpt:migrate-apis old')).toContain(
      'Converted 28 objects',
    );
    expect(await removalsIn()).toEqual([]);
    const converted = readAll().filter((it, index) => it.apiVersion !== before[index].apiVersion);
    expect(converted).toHaveLength(28);

    for (const name of new Set(converted.flatMap(({ metadata }) => metadata.namespace ?? []))) {
      const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
      await cluster.kubectl('apply -f -', manifest(namespace));
    }
    const refusalOf = strictDryRun(cluster);
    for (const object of converted) {
      expect(await refusalOf(object)).toBeUndefined();
      expect(findingsIn(object)).toEqual([]);
    }
  });
});
