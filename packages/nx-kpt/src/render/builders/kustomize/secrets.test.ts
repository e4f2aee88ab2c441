import { kptPackage } from '../../../../../../testing/fixtures.ts';
import { SecretMasker } from '../../../secrets/masker.ts';
import { Packages } from '../../testing/render.ts';

const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n';

test.each([
  ['literals', 'secretGenerator: [{name: s, literals: [password=CANARY, oops]}]', {}],
  [
    'an env file',
    'secretGenerator: [{name: s, envs: [s.env]}]',
    { 's.env': Buffer.from('password=CANARY\xff\n', 'latin1') },
  ],
  [
    'an inline patch',
    'resources: [s.yaml]\npatches:\n- patch: |\n    kind: Secret\n    stringData:\n      password: CANARY\n',
    { 's.yaml': SECRET },
  ],
  [
    'a patch file',
    'resources: [s.yaml]\npatches: [{path: p.txt, target: {kind: Secret}}]',
    { 's.yaml': SECRET, 'p.txt': 'stringData:\n  password: CANARY\n' },
  ],
  [
    'a generator file',
    'generators: [g.yaml]',
    {
      'g.yaml':
        'apiVersion: builtin\nkind: SecretGenerator\nmetadata: {name: g}\nliterals: [a=CANARY, oops]\n',
    },
  ],
])("kustomize's error does not show a value from %s", async (_title, kustomization, files) => {
  const packages = new Packages(
    kptPackage('app', { 'kustomization.yaml': kustomization, ...files }),
  );
  const secrets = new SecretMasker();
  const { message } = await packages.render('app', { secrets }).catch((error) => error);
  expect(message).toContain('kustomize failed');
  expect(secrets.mask('CANARY\ufffd')).not.toContain('CANARY');
  // kustomize also prints a line that is not UTF-8 as a list of its bytes.
  expect(message).not.toMatch(/CANARY|67 65 78 65 82 89/);
});
