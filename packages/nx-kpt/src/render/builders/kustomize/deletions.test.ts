import { kptPackage, manifest, namespace } from '../../../../../../testing/fixtures.ts';
import { Repository, parseObjects } from '../../../../../../testing/repository.ts';
import { Sources } from '../../../package/sources.ts';
import { withoutDeleted } from './deletions.ts';
import { kustomizeInputsOf } from './inputs.ts';

const deletion = (name) => `$patch: delete\n${namespace(name)}`;

test.each([
  ['a file', { path: 'patch.yaml' }],
  ['the kustomization', { patch: deletion('system') }],
  ['the kustomization, under a prefixed name', { patch: deletion('operator-system') }],
])('a resource is left out when a patch in %s deletes it', async (_place, patch) => {
  const text = `${namespace('system')}---\n${namespace('kept')}`;
  const { root } = new Repository(
    kptPackage('app', {
      'kustomization.yaml': manifest({ resources: ['all.yaml'], patches: [patch] }),
      'all.yaml': text,
      'patch.yaml': deletion('system'),
    }),
  );
  const sources = new Sources(root);
  const resources = parseObjects(text).map((object) => ({ object, file: 'app/all.yaml' }));
  expect(withoutDeleted(sources, await kustomizeInputsOf({ sources }, 'app'), resources)).toEqual([
    resources[1],
  ]);
});
