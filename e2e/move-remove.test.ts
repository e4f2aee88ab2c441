import { chmodSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { Packages } from '../packages/nx-kpt/src/render/testing/render.ts';
import { configMap, kptPackage, namespace } from '../testing/fixtures.ts';
import { describeWith } from '../testing/programs.ts';
import { TestWorkspace } from './support/workspace.ts';

const changes = (workspace) => workspace.git('status', '--porcelain', '--untracked-files=all');
const dependsOn = (paths) => ({ annotations: { 'nx-kpt.dev/depends-on': paths } });
const instanceOf = (directory, ref) => ({
  upstream: { type: 'git', git: { repo: '.', directory, ref } },
});
const service = {
  ...kptPackage(
    'svc',
    { 'k8s/map.yaml': configMap('svc') },
    { annotations: { 'nx-kpt.dev/resources': 'k8s' }, values: { a: 'b' } },
  ),
  'svc/project.json': { name: 'svc' },
  'svc/src/main.js': 'code',
};

describeWith(['kustomize'], 'move', () => {
  test('every path into and out of the package follows it, and nothing renders differently', async () => {
    const workspace = new TestWorkspace(
      {
        '.gitignore': 'node_modules\ndist\n.nx\n/libs/web/local/\n',
        'tools/keep.sh': '#!/bin/sh\ncat\n',
        'shared.yaml': configMap('shared'),
        ...kptPackage('libs/db', {
          'map.yaml': configMap('db'),
          'kustomization.yaml': 'resources: [map.yaml]\n',
        }),
        ...kptPackage(
          'libs/web',
          {
            'small/map.yaml': configMap('web'),
            'small/kustomization.yaml': 'resources: [./map.yaml, ../../db]\n',
            'own.sh': '#!/bin/sh\ncat\n',
            'local/notes.txt': 'ignored by git',
          },
          {
            ...dependsOn('../db'),
            mutators: [{ exec: './own.sh' }, { exec: 'sh ../../tools/keep.sh' }],
          },
        ),
        ...kptPackage(
          'apps/shop',
          {
            'kustomization.yaml':
              '# ours\r\nresources:\r\n- ../../libs/web/small # kpt-set: ../../libs/web/${size}\r\n',
          },
          { ...dependsOn('libs/db,  libs/web'), values: { size: 'small' } },
        ),
        ...kptPackage('apps/pinned', {}, instanceOf('/libs/web', 'v1')),
      },
      { allowExec: true },
    );
    chmodSync(workspace.path('libs/web/own.sh'), 0o755);
    symlinkSync('../../shared.yaml', workspace.path('libs/web/linked.yaml'));
    workspace.commit('v1');
    const packages = Object.assign(new Packages(), { root: workspace.root });
    const render = () => packages.render('apps/shop');
    const before = await render();
    workspace.write({ 'dist/kpt/prod/libs-web/resources.yaml': '' });

    await workspace.nx('generate nx-kpt:move libs/web libs/http/site --dry-run');
    expect(changes(workspace)).toBe('');
    const output = await workspace.nx('generate nx-kpt:move libs-web libs/http/site');

    expect(await render()).toEqual(before);
    expect(workspace.exists('libs/web')).toBe(false);
    expect(workspace.exists('dist/kpt/prod/libs-web')).toBe(false);
    expect(workspace.read('apps/shop/Kptfile')).toContain('libs/db,  libs/http/site');
    expect(workspace.read('apps/shop/kustomization.yaml')).toBe(
      '# ours\r\nresources:\r\n- ../../libs/http/site/small # kpt-set: ../../libs/http/site/${size}\r\n',
    );
    expect(workspace.read('libs/http/site/Kptfile')).toMatch(
      /depends-on: ..\/..\/db[^]*exec: .\/own.sh[^]*sh ..\/..\/..\/tools/,
    );
    expect(readlinkSync(workspace.path('libs/http/site/linked.yaml'))).toBe('../../../shared.yaml');
    expect(statSync(workspace.path('libs/http/site/own.sh')).mode & 0o100).toBe(0o100);
    expect(workspace.git('check-ignore', 'libs/http/site/local/notes.txt')).toContain('notes.txt');
    expect(workspace.read('apps/pinned/Kptfile')).toContain('directory: /libs/web');
    expect(output).toContain('apps/pinned/Kptfile stays on /libs/web at v1');
  });

  test('an instance goes on merging from its moved blueprint', async () => {
    const workspace = new TestWorkspace(
      kptPackage('libs/web', { 'map.yaml': configMap('web', 'a', { ours: '1', theirs: '1' }) }),
    ).commit();
    await workspace.nx('generate nx-kpt:package apps/cart --from=libs/web');
    workspace.edit('apps/cart/map.yaml', 'ours: "1"', 'ours: "2"').commit();
    await workspace.nx('generate nx-kpt:move libs/web libs/site');
    workspace.edit('libs/site/map.yaml', 'theirs: "1"', 'theirs: "3"').commit();
    await workspace.nx('pull apps-cart');
    expect(workspace.read('apps/cart/map.yaml')).toMatch(/ours: "2"\s+theirs: "3"/);
  });

  test("a package leaves its service's folder alone, and never lands on other files", async () => {
    const workspace = new TestWorkspace({ ...service, 'taken/README.md': '' }).commit();
    expect(await workspace.nxFails('generate nx-kpt:move svc taken')).toContain(
      'taken is not empty',
    );
    await workspace.nx('generate nx-kpt:move svc svc/deploy');
    expect(workspace.commit().git('ls-files', 'svc').split('\n')).toEqual(
      [
        'deploy/Kptfile',
        'deploy/k8s/map.yaml',
        'deploy/setters.yaml',
        'project.json',
        'src/main.js',
      ].map((file) => `svc/${file}`),
    );
  });
});

describe('remove', () => {
  test('it names what depends on the package and what stays deployed', async () => {
    const workspace = new TestWorkspace({
      ...kptPackage('apps/base', { 'namespace.yaml': namespace('shop') }),
      ...kptPackage('apps/cart', { 'map.yaml': configMap('cart', 'shop') }),
      ...kptPackage('apps/jobs', {}, dependsOn('apps/base')),
    }).commit();
    const refusal = await workspace.nxFails('generate nx-kpt:remove apps/base');
    expect(refusal).toMatch(/apps\/jobs\/Kptfile:\d+: is applied after apps\/base/);
    expect(refusal).toContain('apps-cart comes after apps-base');
    expect(changes(workspace)).toBe('');

    expect(await workspace.nx('generate nx-kpt:remove apps/base --force')).toMatch(
      /apps-base stays deployed:\s+Namespace shop/,
    );
    expect(workspace.exists('apps/base')).toBe(false);
  });

  test('it deletes nothing that git could not bring back', async () => {
    const workspace = new TestWorkspace(
      kptPackage('apps/a', { 'map.yaml': configMap('a'), '.gitignore': '*.agekey\n' }),
    ).commit();
    workspace.write({
      'apps/a/prod.agekey': 'only-copy',
      'apps/a/NOTES.md': 'draft',
      'apps/a/map.yaml': configMap('edited'),
    });
    expect(await workspace.nxFails('generate nx-kpt:remove apps/a')).toContain('apps/a/map.yaml');
    expect(workspace.exists('apps/a/Kptfile')).toBe(true);

    workspace.git('commit', '--all', '--message=edit');
    expect(await workspace.nx('generate nx-kpt:remove apps/a')).toContain('apps/a/prod.agekey');
    expect(
      ['Kptfile', 'map.yaml', 'prod.agekey', '.gitignore', 'NOTES.md'].filter((it) =>
        workspace.exists(`apps/a/${it}`),
      ),
    ).toEqual(['prod.agekey', '.gitignore', 'NOTES.md']);
  });

  test("it leaves a service's own files", async () => {
    const workspace = new TestWorkspace(service).commit();
    await workspace.nx('generate nx-kpt:remove svc');
    expect(workspace.commit().git('ls-files', 'svc')).toBe('svc/project.json\nsvc/src/main.js');
  });

  test('the output of a package that has gone is cleared, but not in a sparse checkout', async () => {
    const workspace = new TestWorkspace({
      ...kptPackage('apps/a'),
      ...kptPackage('apps/b'),
    }).commit();
    const outputs = ['dist/kpt/default/apps-b', 'dist/kpt/prod/@shop/b'];
    workspace.write(Object.fromEntries(outputs.map((folder) => [`${folder}/resources.yaml`, ''])));
    workspace.git('sparse-checkout', 'set', 'apps/a');
    await workspace.nx('render apps-a');
    expect(outputs.filter((folder) => workspace.exists(folder))).toEqual(outputs);

    workspace.git('sparse-checkout', 'disable');
    await workspace.write({ 'apps/b': null }).nx('render apps-a');
    expect(outputs.filter((folder) => workspace.exists(folder))).toEqual([]);
    expect(workspace.exists('dist/kpt/default/apps-a')).toBe(true);
  });
});
