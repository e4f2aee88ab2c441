import { migrateText } from '../testing/run.ts';
import { CRD, LOOSE_CRD, crd } from '../testing/samples.ts';

const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };

test('a CRD with no schema turns the old flag off, and keeps unknown fields by its schema', () => {
  expect(migrateText(crd('  version: v1\n')).spec).toEqual({
    group: 'example.com',
    names: { kind: 'Widget', plural: 'widgets' },
    scope: 'Namespaced',
    preserveUnknownFields: false,
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', ...OPEN } },
      },
    ],
  });
});

test('what held for all versions moves into each, with its markers', () => {
  const { spec, text } = migrateText(CRD);
  const size = { type: 'integer', maximum: 9 };
  const properties = { spec: { type: 'object', ...OPEN, properties: { size } } };
  const shared = {
    schema: { openAPIV3Schema: { type: 'object', ...OPEN, properties } },
    subresources: { status: {} },
    additionalPrinterColumns: [{ name: 'Size', type: 'integer', jsonPath: '.spec.size' }],
  };
  expect(spec.versions).toEqual([
    { name: 'v1', served: true, storage: true, ...shared },
    { name: 'v2', served: true, storage: false, ...shared },
  ]);
  expect(Object.keys(spec)).toEqual([
    'group',
    'names',
    'scope',
    'preserveUnknownFields',
    'versions',
  ]);
  expect(text.match(/maximum: 9 # kpt-set: \$\{largest\}\n/g)).toHaveLength(2);
});

test('a CRD that pruned unknown fields still does', () => {
  const { text } = migrateText(`${CRD}  preserveUnknownFields: false\n`);
  expect(text).not.toContain('x-kubernetes-preserve-unknown-fields');
});

test('a loose schema becomes structural, and each check that is lost is listed', () => {
  const { spec, toCheck } = migrateText(LOOSE_CRD);
  const { properties } = spec.versions[0].schema.openAPIV3Schema;
  expect(properties.metadata.properties).toEqual({ name: { type: 'string', maxLength: 20 } });
  expect(properties.spec.properties).toEqual({
    port: { 'x-kubernetes-int-or-string': true },
    anything: { description: 'Any value', ...OPEN },
    list: { type: 'array', items: OPEN },
    limits: { type: 'object', additionalProperties: { type: 'string' } },
    closed: { type: 'object', ...OPEN, properties: { a: { type: 'string' } } },
    either: OPEN,
    source: { type: 'object', ...OPEN, properties: { git: OPEN }, oneOf: expect.any(Array) },
    typo: { type: 'string' },
  });
  expect(toCheck).toEqual(
    ['in metadata', '"additionalProperties"', '"anyOf"', '"descripton"', '"unapproved"'].map(
      (text) => expect.stringContaining(text),
    ),
  );
});

test('a conversion webhook keeps the review version that it had by default', () => {
  const conversion = '  conversion: {strategy: Webhook, webhookClientConfig: {caBundle: Cg==}}\n';
  expect(migrateText(CRD + conversion).spec.conversion).toEqual({
    strategy: 'Webhook',
    webhook: { clientConfig: { caBundle: 'Cg==' }, conversionReviewVersions: ['v1beta1'] },
  });
});
