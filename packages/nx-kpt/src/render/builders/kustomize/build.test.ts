import { configMap, kptPackage, manifest } from '../../../../../../testing/fixtures.ts';
import { describeWith } from '../../../../../../testing/programs.ts';
import { inputsOf } from '../../inputs.ts';
import { Packages } from '../../testing/render.ts';

const base = kptPackage(
  'libs/base',
  {
    'kustomization.yaml': 'resources: [map.yaml]\n',
    'map.yaml': `${configMap('map')}  size: none # kpt-set: \${size}\n`,
    'unused-patch.yaml': '- op: remove\n',
  },
  { values: { size: 'rendered' } },
);
const overlay = (kustomization, files, fields) =>
  new Packages({
    ...base,
    ...kptPackage('apps/app', { 'kustomization.yaml': kustomization, ...files }, fields),
  });

describeWith(['kustomize'], 'a package with a kustomization', () => {
  test('is built over the rendered form of what it reaches, with no .krmignore', async () => {
    const packages = overlay(
      'namespace: none # kpt-set: ${namespace}\nresources: [../../libs/base]\npatches:\n- path: ops.yaml\n  target: {name: map}\n',
      { 'ops.yaml': '- {op: replace, path: /data/key, value: patched}\n' },
      { values: { namespace: 'shop' } },
    );
    expect(await packages.render('apps/app')).toMatchObject([
      { metadata: { namespace: 'shop' }, data: { key: 'patched', size: 'rendered' } },
    ]);
  });

  test('follows a path that a setter chooses', async () => {
    const packages = overlay(
      'resources:\n- missing # kpt-set: ../../libs/${base}\n',
      {},
      { values: { base: 'base' } },
    );
    expect(await packages.render('apps/app')).toHaveLength(1);
  });

  test('embeds a file with its own bytes', async () => {
    const embedded = `# comment\r\n${configMap('embedded').replace('name:', 'name:   ')}`;
    const packages = overlay('configMapGenerator:\n- name: files\n  files: [a=embedded.yaml]\n', {
      'embedded.yaml': embedded,
    });
    expect((await packages.render('apps/app'))[0].data.a).toBe(embedded);
  });

  test("reaches the files that a transformer's config names", async () => {
    const packages = overlay('resources: [../../libs/base]\ntransformers: [patcher.yaml]\n', {
      'patcher.yaml': manifest({
        apiVersion: 'builtin',
        kind: 'PatchTransformer',
        metadata: { name: 'p' },
        path: 'patch.yaml',
      }),
      'patch.yaml': configMap('map', undefined, { key: 'patched' }),
    });
    expect((await packages.render('apps/app'))[0].data.key).toBe('patched');
  });

  const PATCHER =
    'apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: patch.yaml\n';
  test.each([
    ['an inline transformer', { resources: ['../../libs/base'], transformers: [PATCHER] }],
    ['a folder of transformers', { resources: ['../../libs/base'], transformers: ['plugins'] }],
    ['capitalised keys', { Resources: ['../../libs/base'], PATCHES: [{ Path: 'patch.yaml' }] }],
  ])('stages a file that is named by %s, and counts it as an input', async (_way, fields) => {
    const packages = overlay(manifest(fields), {
      'plugins/kustomization.yaml': 'resources: [patcher.yaml]\n',
      'plugins/patcher.yaml': PATCHER,
      'patch.yaml': configMap('map', undefined, { key: 'patched' }),
    });
    expect((await packages.render('apps/app'))[0].data.key).toBe('patched');
    const [{ inputs }] = (await inputsOf(packages.context(), 'apps/app')).builds;
    expect(inputs.files).toContain('apps/app/patch.yaml');
  });

  test.each([
    [
      'resources:\n- ../../libs/base\n- gone.yaml\n',
      /kustomization\.yaml:3: there is no file or kustomization at apps\/app\/gone\.yaml/,
    ],
    ['resources:\n- ../../../outside\n', /kustomization\.yaml:2: .* is outside the workspace/],
    ['resources: [broken.yaml]\n', /^apps\/app\/broken\.yaml:2: this is not valid YAML/],
    ['resources: [../../libs/base, twin.yaml]\n', /kustomize failed:\n.*already registered/],
  ])('fails with the place for %j', async (kustomization, message) => {
    const packages = overlay(kustomization, {
      'broken.yaml': 'a: 1\n b: 2\n',
      'twin.yaml': configMap('map'),
    });
    await expect(packages.render('apps/app')).rejects.toThrow(message);
  });
});
