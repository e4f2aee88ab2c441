import { symlinkSync } from 'node:fs';
import { SETTERS_STEP, configMap, kptfile, manifest } from '../../../../../testing/fixtures.ts';
import { mark, oldKptfile, setter, widget } from './testing/old-packages.ts';
import { OldPackages } from './testing/run.ts';

const git = { repo: 'https://example.com/repo', directory: '/base', ref: 'v1' };
const commit = 'a'.repeat(40);

describe('a Kptfile', () => {
  const before = `# Licence
apiVersion: kpt.dev/v1alpha1
kind: Kptfile
metadata:
  name: shop # stays
upstream:
  type: git
  git:
    commit: "${commit}"
    repo: https://example.com/repo
    directory: /base
    ref: 1.10
packageMetadata:
  shortDescription: A shop
  email: team@example.com
  url: https://example.com
  tags: [web]
  version: v3
functions:
  autoRunStarlark: true
inventory:
  # Never change this.
  namespace: shop
  name: inventory-1
  inventoryID: abc
`;
  const after = `# Licence
apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: shop # stays
upstream:
  type: git
  git:
    repo: https://example.com/repo
    directory: /base
    ref: 1.10
  updateStrategy: resource-merge
upstreamLock:
  type: git
  git:
    repo: https://example.com/repo
    directory: /base
    ref: 1.10
    commit: "${commit}"
info:
  description: A shop
  emails:
    - team@example.com
  site: https://example.com
  keywords:
    - web
inventory:
  # Never change this.
  namespace: shop
  name: inventory-1
  inventoryID: abc
`;

  test.each(['\n', '\r\n'])(
    'has its commit moved to the lock and keeps its inventory, with %j',
    (lineEnd) => {
      const packages = new OldPackages({ 'shop/Kptfile': before.replaceAll('\n', lineEnd) });
      expect(packages.migrate()).toContain(
        'shop/Kptfile: the field packageMetadata.version.\n  shop/Kptfile: the field functions.',
      );
      expect(packages.read('shop/Kptfile')).toBe(after.replaceAll('\n', lineEnd));
      expect(packages.exists('shop/setters.yaml')).toBe(false);
    },
  );

  test('of v1alpha2 keeps its lock and its pipeline', () => {
    const fields = {
      upstream: { type: 'git', git, updateStrategy: 'fast-forward' },
      upstreamLock: { type: 'git', git: { ...git, commit } },
      mutators: [{ image: 'set-labels:v0.1', configMap: { a: 'b' } }],
    };
    const packages = new OldPackages({
      'a/Kptfile': kptfile('a', { ...fields, apiVersion: 'kpt.dev/v1alpha2' }),
    });
    packages.migrate();
    expect(packages.read('a/Kptfile')).toBe(kptfile('a', fields));
  });

  test('that would not be valid in v1 stops the migration', () => {
    const packages = new OldPackages({ 'a/Kptfile': oldKptfile([], { inventory: { nmae: 'x' } }) });
    expect(() => packages.migrate()).toThrow(
      'a/Kptfile: this cannot be converted, as in v1 a Kptfile has no field inventory.nmae',
    );
  });
});

describe('dependencies', () => {
  test('become subpackages: one that was fetched is locked, and another waits for a pull', () => {
    const dependencies = [
      { name: 'fetched', git: { ...git, ref: 'v2' }, updateStrategy: 'fast-forward' },
      { name: 'vendor/absent', git, updateStrategy: 'alpha-git-patch', autoSet: true },
    ];
    const packages = new OldPackages({
      'app/Kptfile': oldKptfile([], { dependencies }),
      'app/fetched/Kptfile': oldKptfile([], { upstream: { type: 'git', git: { ...git, commit } } }),
    });
    const report = packages.migrate();

    expect(packages.object('app/fetched/Kptfile')).toMatchObject({
      upstream: { git: { ref: 'v2' }, updateStrategy: 'fast-forward' },
      upstreamLock: { git: { ref: 'v1', commit } },
    });
    expect(packages.object('app/vendor/absent/Kptfile')).toEqual({
      apiVersion: 'kpt.dev/v1',
      kind: 'Kptfile',
      metadata: { name: 'absent' },
      upstream: { type: 'git', git, updateStrategy: 'resource-merge' },
    });
    expect(report).toMatch(/not its autoSet[^]*alpha-git-patch/);
  });

  test.each([{ name: '../beside' }, { name: '.' }, { name: 'gone', ensureNotExists: true }])(
    '%j is listed, and makes no package',
    (dependency) => {
      const packages = new OldPackages({
        'app/Kptfile': oldKptfile([], { dependencies: [{ git, ...dependency }] }),
      });
      expect(packages.migrate()).toContain(
        `app/Kptfile: the dependency "${dependency.name}", which`,
      );
      expect(packages.git('ls-files', '--others')).toBe('app/Kptfile');
    },
  );
});

describe('files', () => {
  const withFiles = (files) =>
    new OldPackages({ 'app/Kptfile': oldKptfile([setter('a', 'v')]), ...files });

  test('what is no resource goes into the .krmignore of its own package, which hides no resource', async () => {
    const packages = withFiles({
      'app/.krmignore': 'docs/\r\nlast',
      'app/docs/known.yaml': 'a: b',
      'app/params.yaml': `a: v ${mark('a')}`,
      'app/base/params.yaml': configMap('params'),
      'app/chart/templates/a.yaml': 'name: {{ .Values.name }}\n{{ end }}',
      'app/package.json': {},
      'app/sub/Kptfile': oldKptfile(),
      'app/sub/ops.json': [{ op: 'remove' }],
    });
    expect(packages.migrate()).toContain('app/params.yaml:1: this marker will not be filled in');
    expect(packages.read('app/.krmignore')).toBe(
      'docs/\r\nlast\r\nchart/templates/a.yaml\r\n/params.yaml\r\n',
    );
    expect(packages.read('app/sub/.krmignore')).toBe('ops.json\n');
    expect(packages.read('app/params.yaml')).toBe('a: v # kpt-set: ${a}');
    expect(await packages.render('app')).toHaveLength(1);
  });

  test.each([
    ['a stray document', `${configMap('a')}---\nnot: a resource\n`],
    ['a syntax error', `${configMap('a')} broken: [`],
    [
      'a List with no name',
      `apiVersion: v1\nkind: List\nitems:\n- ${JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } })}`,
    ],
    ['another encoding', Buffer.from(`\uFEFF${configMap('a')}`, 'utf16le')],
  ])('a file of resources with %s is listed, and not hidden', (_title, content) => {
    const packages = withFiles({ 'app/a.yaml': content });
    expect(packages.migrate()).toMatch(/Left alone.*\n {2}app\/a.yaml/);
    expect(packages.exists('app/.krmignore')).toBe(false);
  });

  test('the values go to setters.yaml, or beside a file of that name', () => {
    const [plain, taken] = [withFiles({}), withFiles({ 'app/setters.yaml': configMap('mine') })];
    for (const packages of [plain, taken]) packages.migrate();
    expect(plain.object('app/Kptfile').pipeline).toEqual({ mutators: [SETTERS_STEP] });
    expect(taken.read('app/setters.yaml')).toBe(configMap('mine'));
    expect(taken.object('app/Kptfile').pipeline.mutators[0].configPath).toBe('kpt-setters.yaml');
  });

  test('a .krmignore that would hide the values makes an exception for them', async () => {
    const packages = withFiles({
      'app/.krmignore': '*.yaml\n',
      'app/w.yml': widget(`a: v ${mark('a')}`),
    });
    packages.migrate();
    expect(await packages.specOf('app')).toEqual({ a: 'v' });
  });

  test('function configs, inventory templates, links and an old parent are listed', () => {
    const object = (metadata) =>
      manifest({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', ...metadata } });
    const outside = widget(`a: v ${mark('a')}`);
    const packages = withFiles({
      Kptfile: oldKptfile(),
      'outside.yaml': outside,
      'app/fn.yaml': object({
        annotations: { 'config.kubernetes.io/function': 'container: {image: a}' },
      }),
      'app/inventory.yaml': object({ labels: { 'cli-utils.sigs.k8s.io/inventory-id': 'a' } }),
    });
    symlinkSync('../outside.yaml', packages.path('app/link.yaml'));
    expect(packages.migrate('app')).toMatch(
      /app\/fn.yaml:1: .*pipeline.\n.*app\/inventory.yaml:1: .*\n.*app\/link.yaml: .*\n {2}Kptfile: .*above the folder/,
    );
    expect([packages.read('outside.yaml'), packages.read('Kptfile')]).toEqual([
      outside,
      oldKptfile(),
    ]);
  });
});
