import { object, run } from './testing/run.ts';

const hierarchy = (spec, apiVersion = 'blueprints.cloud.google.com/v1alpha3') =>
  object(apiVersion, 'ResourceHierarchy', 'root', {
    metadata: {
      namespace: 'org',
      annotations: { team: 'a', 'config.kubernetes.io/local-config': 'true' },
    },
    spec: { parentRef: { external: '123' }, ...spec },
  });
const foldersOf = (input, tag = 'v0.1') =>
  run(`generate-folders:${tag}`, undefined, input).objects.filter(({ kind }) => kind === 'Folder');

test('a tree with a subtree becomes Folders that name their parents', () => {
  const folders = foldersOf(
    hierarchy({
      subtrees: { teams: ['Team_A'] },
      config: [{ Dev: { $subtree: 'teams' } }, 'shared'],
    }),
  );
  expect(folders.map(({ metadata, spec }) => [metadata.name, spec])).toEqual([
    ['dev', { displayName: 'Dev', organizationRef: { external: '123' } }],
    ['dev.team-a', { displayName: 'Team_A', folderRef: { name: 'dev' } }],
    ['shared', { displayName: 'shared', organizationRef: { external: '123' } }],
  ]);
  expect(folders[1].metadata).toEqual({
    name: 'dev.team-a',
    namespace: 'org',
    annotations: { team: 'a' },
  });
});

test('a second run replaces the Folders of the first', () => {
  const input = hierarchy({ config: [{ a: ['b'] }] });
  const first = foldersOf(input, 'unstable');
  expect(first[1].metadata.annotations['config.kubernetes.io/depends-on']).toBe(
    'resourcemanager.cnrm.cloud.google.com/namespaces/org/Folder/a',
  );
  expect(foldersOf([input, ...first], 'unstable')).toEqual(first);
});

test('the first apiVersion multiplies layers, uses annotations, and is warned of', () => {
  const input = hierarchy(
    { organization: 7, layers: ['stages', 'teams'], config: { stages: ['dev'], teams: ['x'] } },
    'cft.dev/v1alpha1',
  );
  expect(foldersOf(input).map(({ metadata }) => metadata.annotations)).toEqual([
    { 'cnrm.cloud.google.com/organization-id': '7' },
    { 'cnrm.cloud.google.com/folder-ref': 'dev' },
  ]);
  expect(run('generate-folders', undefined, input).results).toMatchObject([
    { severity: 'warning' },
  ]);
});

test.each([
  [{ parentRef: {} }, 'does not say what its parent is'],
  [{ parentRef: { kind: 'Project', external: '1' } }, 'has a parent of the kind Project'],
  [{ config: [{ a: { $subtree: 'b' } }] }, 'uses the subtree "b"'],
  [
    { subtrees: { b: [{ c: { $subtree: 'b' } }] }, config: [{ a: { $subtree: 'b' } }] },
    'uses the subtree "b"',
  ],
])('refuses %j', (spec, message) => {
  expect(() => foldersOf(hierarchy(spec))).toThrow(
    `app/resources.yaml:1: ResourceHierarchy org/root ${message}`,
  );
});
