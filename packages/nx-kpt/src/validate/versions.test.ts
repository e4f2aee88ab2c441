import { REMOVALS } from '../kubernetes/removed-apis.ts';
import { KubernetesSchemas } from './schema/built-in.ts';
import {
  check,
  deployment,
  describeFinding,
  findingsIn,
  object,
  validator,
} from './testing/run.ts';

const severities = (sample, minorVersion) =>
  findingsIn(sample, minorVersion).map(({ severity }) => severity);

test('every removed API is quiet, then a warning, then an error', () => {
  for (const { apiVersion, kind, deprecatedIn, removedIn } of REMOVALS) {
    const sample = object(apiVersion, kind);
    const unchecked = new KubernetesSchemas(removedIn - 1).find(sample) ? [] : ['unchecked'];
    expect(severities(sample, deprecatedIn - 1)).toEqual(unchecked);
    expect(severities(sample, removedIn - 1)).toEqual(['warning', ...unchecked]);
    expect(severities(sample, removedIn)).toEqual(['error']);
  }
});

test('the server that gave the schemas has no removed API, and has each stored replacement', () => {
  const served = new KubernetesSchemas().kinds.map(
    ({ apiVersion, kind }) => `${apiVersion} ${kind}`,
  );
  for (const { apiVersion, kind, replacement } of REMOVALS) {
    expect(served).not.toContain(`${apiVersion} ${kind}`);
    if (replacement) expect(served).toContain(`${replacement.apiVersion} ${kind}`);
  }
});

test('a removal names the replacement and the command that converts it', () => {
  const resource = { object: object('batch/v1beta1', 'CronJob'), file: 'apps/shop/jobs/a.yaml' };
  const findings = validator.check([resource], {
    minorVersion: 34,
    context: [],
    folder: 'apps/shop',
  });
  expect(findings.map(describeFinding)).toEqual([
    'error: batch/v1beta1 was removed in Kubernetes 1.25. Use batch/v1, served since Kubernetes 1.21. To convert it, run: nx generate nx-kpt:migrate-apis apps/shop',
  ]);
});

test('PodSecurityPolicy, which cannot be converted, is pointed to its successor', () => {
  const [finding] = check(object('policy/v1beta1', 'PodSecurityPolicy'));
  expect(finding).toContain('Pod Security Admission');
  expect(finding).not.toContain('migrate-apis');
});

test('a replacement is an error in a release that is too old for it', () => {
  const budget = object('policy/v1', 'PodDisruptionBudget');
  expect(check(budget, 20)).toEqual([expect.stringContaining('served only from Kubernetes 1.21')]);
  expect(check(budget, 21)).toEqual([]);
});

test('in a release newer than the schemas, only a near miss of a known field is an error', () => {
  expect(severities(deployment({ spec: { teleportation: true } }), 34)).toEqual(['error']);
  expect(severities(deployment({ spec: { teleportation: true } }), 40)).toEqual(['warning']);
  expect(severities(deployment({ spec: { replica: 1 } }), 40)).toEqual(['error']);
});

test.each([
  [31, deployment({ pod: { volumes: [{ name: 'model', image: { reference: 'model:1' } }] } })],
  [32, deployment({ pod: { resources: {} } })],
  [33, deployment({ container: { lifecycle: { stopSignal: 'SIGINT' } } })],
  [34, deployment({ pod: { hostnameOverride: 'cart' } })],
  [35, object('storage.k8s.io/v1', 'CSIDriver', 'spec: {serviceAccountTokenInSecrets: true}')],
])('a field that came in 1.%d is an error in the release before', (minorVersion, sample) => {
  expect(severities(sample, minorVersion)).toEqual([]);
  expect(severities(sample, minorVersion - 1)).toEqual(['error']);
});

test('a kind that came in 1.36 is checked there', () => {
  const policy = object(
    'admissionregistration.k8s.io/v1',
    'MutatingAdmissionPolicy',
    'spec: {mutation: []}',
  );
  expect(check(policy, 36)).toEqual([expect.stringContaining('Did you mean "mutations"?')]);
  expect(check(policy, 34)).toEqual([expect.stringContaining('1.34 does not serve')]);
});

test('a field that a stable API has lost is fine in the releases that had it', () => {
  const service = object('v1', 'Service', 'spec: {clusterIP: None, topologyKeys: ["*"]}');
  expect(severities(service, 21)).toEqual([]);
  expect(severities(service, 22)).toEqual(['error']);
});

test('a beta API that a cluster can turn on is unchecked', () => {
  expect(severities(object('resource.k8s.io/v1beta2', 'DeviceClass'))).toEqual(['unchecked']);
});
