import { execaSync } from 'execa';
import { migrate, migrateText } from '../packages/nx-kpt/src/migrate/apis/testing/run.ts';
import {
  AUTOSCALER,
  CRD,
  INGRESS,
  WEBHOOKS,
  old,
  workload,
} from '../packages/nx-kpt/src/migrate/apis/testing/samples.ts';
import { manifest } from '../testing/fixtures.ts';
import { describeWith } from '../testing/programs.ts';
import { Repository, parseObjects } from './support/workspace.ts';

const DEPLOYMENT = workload('extensions/v1beta1', 'Deployment');
const OLD = { group: 'extensions', version: 'v1beta1' };
const INGRESS_TARGET = { ...OLD, kind: 'Ingress', name: 'cart' };
const CRD_TARGET = {
  version: 'v1beta1',
  kind: 'CustomResourceDefinition',
  name: 'widgets.example.com',
};
const PATH = '/spec/rules/0/http/paths';

const deploymentPatch = (spec, name?) =>
  old('extensions/v1beta1', 'Deployment', `spec: ${spec}\n`, name);
const crdPatch = (spec) =>
  old(
    'apiextensions.k8s.io/v1beta1',
    'CustomResourceDefinition',
    `spec: ${spec}\n`,
    CRD_TARGET.name,
  );
const operations = (target, ...list) => ({ patches: [{ target, patch: manifest(list) }] });
const pod = old('v1', 'Pod', 'spec: {containers: [{name: a, image: a, args: [$(VALUE)]}]}\n');

/** A base of one text, the overlay's kustomization, its other files, and more for the base's. */
// prettier-ignore
const CASES = {
  'a patch in a file': [DEPLOYMENT, { patchesStrategicMerge: ['patch.yaml'] }, { 'patch.yaml': deploymentPatch('{replicas: 3}') }],
  'an inline patch': [DEPLOYMENT, { patches: [{ patch: deploymentPatch('{replicas: 3}') }] }],
  'a patch that deletes its object': [`${DEPLOYMENT}---\n${INGRESS}`, { patches: [{ patch: old('extensions/v1beta1', 'Deployment', '$patch: delete\n') }] }],
  'a patch for a name with a prefix': [DEPLOYMENT, { patches: [{ patch: deploymentPatch('{replicas: 3}', 'my-cart') }] }, {}, { namePrefix: 'my-' }],
  'a patch that changes the strategy': [DEPLOYMENT, { patches: [{ patch: deploymentPatch('{strategy: {type: Recreate}}') }] }],
  'an operation that changes the strategy': [DEPLOYMENT, operations({ kind: 'Deployment' }, { op: 'add', path: '/spec/strategy', value: { type: 'Recreate' } })],
  'a patch that relabels the pods': [DEPLOYMENT, { patches: [{ patch: deploymentPatch('{template: {metadata: {labels: {app: till}}}}') }] }],
  'common labels that make the selector': [DEPLOYMENT, {}, {}, { commonLabels: { team: 'shop' } }],
  'a patch with backends': [INGRESS, { patches: [{ patch: old('extensions/v1beta1', 'Ingress', 'spec: {backend: {serviceName: other}}\n') }] }],
  'a patch that names a port by number': [INGRESS, { patches: [{ patch: old('extensions/v1beta1', 'Ingress', 'spec: {backend: {servicePort: 81}}\n') }] }],
  'operations on backends': [INGRESS, operations(INGRESS_TARGET,
    { op: 'replace', path: `${PATH}/0/backend/servicePort`, value: 'https' },
    { op: 'copy', from: `${PATH}/0/backend/serviceName`, path: '/spec/backend/serviceName' },
    { op: 'add', path: `${PATH}/-`, value: { path: '/till', backend: { serviceName: 'till', servicePort: 81 } } })],
  'operations in a JSON file': [INGRESS, { patchesJson6902: [{ target: INGRESS_TARGET, path: 'patch.json' }] }, { 'patch.json': '[{"op": "remove", "path": "/spec/backend"}]' }],
  'a patch in a component': [INGRESS, { components: ['part'] }, { 'part/kustomization.yaml': manifest({ apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component', ...operations(INGRESS_TARGET, { op: 'remove', path: '/spec/backend' }) }) }],
  'a patch in a transformer': [INGRESS, { transformers: ['patch.yaml'] }, { 'patch.yaml': manifest({ apiVersion: 'builtin', kind: 'PatchTransformer', metadata: { name: 'a' }, ...operations(INGRESS_TARGET, { op: 'remove', path: '/spec/backend' }).patches[0] }) }],
  'an operation on a metric': [AUTOSCALER, operations({ version: 'v2beta1', kind: 'HorizontalPodAutoscaler' }, { op: 'replace', path: '/spec/metrics/0/resource/targetAverageUtilization', value: 50 })],
  'a patch on a webhook': [WEBHOOKS.replace('check.example', 'first.example'), { patches: [{ patch: old('admissionregistration.k8s.io/v1beta1', 'ValidatingWebhookConfiguration', 'webhooks: [{name: first.example.com, clientConfig: {caBundle: Cg==}}]\n') }] }],
  "a patch on a CRD's schema": [CRD, { patches: [{ patch: crdPatch('{validation: {openAPIV3Schema: {required: [spec]}}}') }] }],
  "an operation on a CRD's schema": [CRD, operations(CRD_TARGET, { op: 'add', path: '/spec/validation/openAPIV3Schema/properties/status', value: { properties: { ready: { type: 'boolean' } } } })],
  "a CRD's own patch that has it prune": [CRD, {}, {}, { patches: [{ patch: crdPatch('{preserveUnknownFields: false}') }] }],
  'a var': [`${INGRESS}---\n${pod}`, { vars: [{ name: 'VALUE', objref: { apiVersion: 'extensions/v1beta1', kind: 'Ingress', name: 'cart' }, fieldref: { fieldpath: 'spec.rules[0].http.paths[0].backend.servicePort' } }] }],
  'a replacement': [`${INGRESS}---\n${pod}`, { replacements: [{ source: { kind: 'Pod', name: 'cart' }, targets: [{ select: INGRESS_TARGET, fieldPaths: ['spec.backend.serviceName'] }] }] }],
  'a place for vars': [`${INGRESS.replace('fallback', '$(VALUE)')}---\n${pod}`, { configurations: ['params.yaml'], vars: [{ name: 'VALUE', objref: { apiVersion: 'v1', kind: 'Pod', name: 'cart' } }] }, { 'params.yaml': manifest({ varReference: [{ group: 'extensions', kind: 'Ingress', path: 'spec/backend/serviceName' }] }) }],
};

function filesOf([base, overlay, others = {}, inBase = {}]) {
  return {
    'base/objects.yaml': base,
    'base/kustomization.yaml': manifest({ resources: ['objects.yaml'], ...inBase }),
    'prod/kustomization.yaml': manifest({ resources: ['../base'], ...overlay }),
    ...Object.fromEntries(Object.entries(others).map(([file, text]) => [`prod/${file}`, text])),
  };
}

function build(files) {
  const { root, env } = new Repository(files);
  return execaSync('kustomize', ['build', 'prod'], { cwd: root, env, extendEnv: false }).stdout;
}

const inOrder = (objects) => objects.toSorted((a, b) => a.kind.localeCompare(b.kind));

describeWith(['kustomize'], 'converting and then building is building and then converting', () => {
  test.each(Object.entries(CASES))('with %s', (_, parts) => {
    const before = filesOf(parts);
    // The overlay is outside the folder, and must follow all the same.
    const { files, leftAlone } = migrate(before, { folder: 'base' });
    expect(leftAlone).toEqual([]);
    expect(inOrder(parseObjects(build(files)))).toEqual(
      inOrder(migrateText(build(before)).objects),
    );
    expect(migrate(before).files).toEqual(files);
    expect(migrate(files).files).toEqual(files);
  });
});

test('an overlay that had a CRD prune is told that it no longer does', () => {
  const pruning = { op: 'add', path: '/spec/preserveUnknownFields', value: false };
  expect(migrate(filesOf([CRD, operations(CRD_TARGET, pruning)])).toCheck).toEqual([
    expect.stringMatching(/^prod\/kustomization.yaml:.*no longer has unknown fields pruned/),
  ]);
});

describe('a patch whose object cannot move with it', () => {
  const files = filesOf(CASES['a patch in a file']);

  test('waits for a base that is outside the folder', () => {
    expect(migrate(files, { folder: 'prod' })).toMatchObject({
      files,
      leftAlone: [expect.stringContaining('base/objects.yaml still has in extensions/v1beta1')],
    });
  });

  test('waits for a base that is not there', () => {
    const overlay = Object.fromEntries(
      Object.entries(files).filter(([file]) => /^prod/.test(file)),
    );
    expect(migrate(overlay)).toMatchObject({
      files: overlay,
      leftAlone: [expect.stringContaining('remote or not pulled')],
    });
  });

  test('catches up with a base that has moved already', () => {
    const moved = { ...files, 'base/objects.yaml': migrateText(DEPLOYMENT).text };
    expect(migrate(moved, { folder: 'prod' }).files).toEqual(migrate(files).files);
  });
});
