import fc from 'fast-check';
import {
  autoscaler,
  check,
  deployment,
  findingsIn,
  object,
  widget,
  widgetCrd,
} from './testing/run.ts';
import { INVALID, VALID, WIDGET_CRD } from './testing/samples.ts';

/** The findings for one object, in a package that also holds the CRD of Widget. */
const checkSample = (sample) =>
  check(sample.kind === WIDGET_CRD.kind ? sample : [WIDGET_CRD, sample]);

test.each(VALID)('%s is valid', (_, sample) => {
  expect(checkSample(sample)).toEqual([]);
});

test.each([30, 31, 32, 33, 36])('the samples get the same verdicts in 1.%d', (minorVersion) => {
  const isValid = ([, sample]) => check([WIDGET_CRD, sample], minorVersion).length === 0;
  const samples = [...VALID, ...INVALID].filter(([, { kind }]) => kind !== WIDGET_CRD.kind);
  expect(samples.filter(isValid)).toEqual(samples.filter((sample) => VALID.includes(sample)));
});

test.each(INVALID)('the one error is: %s', (message, sample) => {
  const [error, ...others] = checkSample(sample);
  expect(error).toMatch(/^error: /);
  expect(error).toContain(message);
  expect(others).toEqual([]);
});

describe('a kind with no schema', () => {
  test('is unchecked, but its name and labels are still checked', () => {
    expect(check(widget({ any: 1 }))).toEqual([
      'unchecked: no CRD in the workspace defines Widget in example.com.',
    ]);
    const misnamed = object('example.com/v1', 'Widget', {}, { name: 'A', labels: { a: '?' } });
    const errors = findingsIn(misnamed).filter(({ severity }) => severity === 'error');
    expect(errors.map(({ path }) => path.join('.'))).toEqual([
      'metadata.name',
      'metadata.labels.a',
    ]);
  });

  test('is pointed to the kind that was probably meant', () => {
    expect(check([WIDGET_CRD, object('example.com/v1', 'Widgte')])).toEqual([
      expect.stringMatching(/^unchecked: .* Did you mean "Widget"\?$/),
    ]);
  });

  test('is unchecked where its CRD is malformed, and the CRD has the error', () => {
    expect(check([widgetCrd({ type: 'object', required: 'size' }), widget({})])).toEqual([
      expect.stringMatching(/^error: .*required must be a list/),
      'unchecked: the CRD in 0.yaml has no usable schema for v1.',
    ]);
  });
});

test('a version that its CRD deprecates is a warning', () => {
  expect(check([widgetCrd({ type: 'object' }, { deprecated: true }), widget({})])).toEqual([
    'warning: the CRD in 0.yaml deprecates v1.',
  ]);
});

test('a v1beta1 CRD checks the fields that it names, and keeps others', () => {
  const crd = object(
    'apiextensions.k8s.io/v1beta1',
    'CustomResourceDefinition',
    `spec:
      {group: example.com, version: v1, names: {kind: Widget},
       validation: {openAPIV3Schema: {properties: {spec: {properties: {size: {type: integer}}}}}}}`,
  );
  const errors = check([crd, widget({ size: 'big', other: 1 })], 15).filter((it) =>
    /^error/.test(it),
  );
  expect(errors).toEqual(['error: spec.size must be a whole number, not a string.']);
});

test('replicas under an autoscaler is a warning', () => {
  const fixed = deployment({ spec: { replicas: 2 } });
  expect(findingsIn([fixed, autoscaler('cart')])).toMatchObject([
    { severity: 'warning', code: 'replicas-under-autoscaler', path: ['spec', 'replicas'] },
  ]);
  expect(check([fixed, autoscaler('web')])).toEqual([]);
  expect(check([deployment(), autoscaler('cart')])).toEqual([]);
});

describe('one identity declared twice', () => {
  const twice = 'error: it is also declared in 0.yaml. Remove or rename one of the two.';
  const role = (kind, namespace) => object('rbac.authorization.k8s.io/v1', kind, {}, { namespace });

  test('is an error that names the first', () => {
    expect(check([deployment(), deployment()])).toEqual([twice]);
  });

  test('is found across the API groups of one kind', () => {
    const old = object('extensions/v1beta1', 'Deployment');
    expect(check([deployment(), old])).toContain(twice);
  });

  test('takes the namespace into account only where the kind has one', () => {
    expect(check([role('Role', 'a'), role('Role', 'b')])).toEqual([]);
    expect(check([role('ClusterRole', 'a'), role('ClusterRole', 'b')])).toEqual([twice]);
  });
});

describe('any value in any field', () => {
  const pathsIn = (value, above = []) =>
    Object.entries(value && typeof value === 'object' ? value : {}).flatMap(([key, child]) => [
      [...above, key],
      ...pathsIn(child, [...above, key]),
    ]);
  const header = /^(apiVersion|kind|metadata(\.name)?)$/;
  const places = [...VALID, ...INVALID, ['', WIDGET_CRD]].flatMap(([, sample]) =>
    pathsIn(sample)
      .filter((path) => !header.test(path.join('.')))
      .map((path) => ({ sample, path })),
  );
  const withValue = ({ sample, path }, value) => {
    const copy = JSON.parse(JSON.stringify(sample));
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
    return copy;
  };

  test('gives findings, and never a crash', () => {
    fc.assert(
      fc.property(fc.constantFrom(...places), fc.jsonValue({ maxDepth: 2 }), (place, value) => {
        const findings = check([withValue(place, value), WIDGET_CRD, widget({ size: 1 })]);
        for (const finding of findings) expect(finding).toMatch(/^(error|warning|unchecked): /);
      }),
      { seed: 1, numRuns: 1500 },
    );
  });
});

test('no finding quotes a value of a Secret', () => {
  const values = ['hunter2!', 8675309, ['hunter2'], { nested: 'hunter2' }];
  const data = Object.fromEntries(values.map((value, index) => [`key ${index}`, value]));
  const findings = check(object('v1', 'Secret', { data, stringData: data, stringdata: 'hunter2' }));
  expect(findings.length).toBeGreaterThan(values.length);
  expect(findings.join()).not.toMatch(/hunter2|8675309/);
});
