import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { migrate, migrateText } from './testing/run.ts';
import { CRD, INGRESS, ROLE, SAMPLES, old, workload } from './testing/samples.ts';

const CONFIG_MAP = old('v1', 'ConfigMap', 'data:   {a: "1",  b: 0755}   # As typed\n');

describe('any file of old objects', () => {
  const STYLES = {
    plain: (text) => text,
    crlf: (text) => text.replaceAll('\n', '\r\n'),
    'no last newline': (text) => text.trimEnd(),
    'empty documents': (text) => `---\n# Nothing\n---\n${text}---\n`,
    'comments between fields': (text) => text.replace(/^(?= *\w)/gm, '# Remark\n'),
    'wide indentation': (text) =>
      text
        .split('---\n')
        .map((it) => stringify(parse(it), { indent: 4 }))
        .join('---\n'),
    flow: (text) =>
      text
        .split('---\n')
        .map((it) => stringify(parse(it), { collectionStyle: 'flow' }))
        .join('---\n'),
  };
  const samples = fc.shuffledSubarray(SAMPLES, { minLength: 1, maxLength: 4 });
  const markersIn = (text) => new Set(text.match(/# kpt-set: \S+/g));

  test.each(Object.entries(STYLES))('converts the same, once and for all, with %s', (_, style) => {
    fc.assert(
      fc.property(samples, (texts) => {
        const before = style(texts.join('---\n'));
        const { text, objects, converted, leftAlone } = migrateText(before);
        expect(objects.filter(Boolean)).toEqual(texts.map((it) => migrateText(it).object));
        expect({ converted, leftAlone }).toEqual({ converted: texts.length, leftAlone: [] });
        expect(markersIn(text)).toEqual(markersIn(before));
        expect(/(?<!\r)\n/.test(text)).toBe(/(?<!\r)\n/.test(before));
        expect(migrateText(text)).toMatchObject({ text, converted: 0, toCheck: [] });
      }),
      { seed: 7, numRuns: 20 },
    );
  });
});

test('a comment above a field is kept, even where the field goes', () => {
  const commentsIn = (text) => text.match(/(?<=^ *)# .*/gm).sort();
  for (const sample of SAMPLES) {
    const before = sample.replace(/^ *(\w+):/gm, (line, key, at) => `# ${key} ${at}\n${line}`);
    expect([...new Set(commentsIn(migrateText(before).text))]).toEqual(commentsIn(before));
  }
});

test('the comment above a field that goes stays in its place', () => {
  const fields = '  selector: {matchLabels: {app: cart}}\r\n  # Why\r\n';
  const before = workload('apps/v1beta1', 'Deployment', `${fields}  rollbackTo: {revision: 1}\n`);
  expect(migrateText(before.replace(/\r?\n/g, '\r\n')).text).toContain(fields);
});

test('aliases of a field that moves are spelled out, with its markers', () => {
  const { object, text } = migrateText(
    old(
      'extensions/v1beta1',
      'Ingress',
      `spec:
  backend:
    serviceName: &name cart # kpt-set: \${app}
    servicePort: 80
  tls:
  - secretName: *name
`,
    ),
  );
  expect(object.spec.tls).toEqual([{ secretName: 'cart' }]);
  expect(text).toContain('secretName: cart # kpt-set: ${app}');
});

test('a document that needs nothing keeps every byte', () => {
  const { text } = migrateText([CONFIG_MAP, INGRESS, CONFIG_MAP].join('---\n'));
  expect(text).toBe([CONFIG_MAP, migrateText(INGRESS).text, CONFIG_MAP].join('---\n'));
});

test('fields that share an anchor are each converted', () => {
  const { spec } = migrateText(
    old(
      'extensions/v1beta1',
      'Ingress',
      `spec:
  backend: &cart
    serviceName: cart
    servicePort: 80
  rules:
  - http:
      paths:
      - backend: *cart
      - backend: {<<: *cart, servicePort: 81}
`,
    ),
  );
  const backends = [spec.defaultBackend, ...spec.rules[0].http.paths.map((it) => it.backend)];
  expect(backends).toEqual(
    [80, 80, 81].map((number) => ({ service: { name: 'cart', port: { number } } })),
  );
});

test('JSON stays JSON', () => {
  const { files } = migrate({ 'crd.json': JSON.stringify(parse(CRD), null, 2) });
  expect(JSON.parse(files['crd.json'])).toEqual(migrateText(CRD).object);
});

test('the items of a List are converted', () => {
  const list = stringify({ apiVersion: 'v1', kind: 'List', items: [parse(INGRESS)] });
  expect(migrateText(list).object.items).toEqual([migrateText(INGRESS).object]);
});

test('only the folder is converted', () => {
  const { files } = migrate({ 'shop/a.yml': ROLE, 'shop-2/a.yml': ROLE }, { folder: 'shop' });
  expect(files).toEqual({ 'shop/a.yml': ROLE.replace('v1beta1', 'v1'), 'shop-2/a.yml': ROLE });
});

test("a Kptfile's selectors and a depends-on annotation follow the objects", () => {
  const kptfile = old(
    'kpt.dev/v1',
    'Kptfile',
    `pipeline:
  mutators:
  - image: set-labels:v0.2
    selectors:
    - {apiVersion: extensions/v1beta1, kind: Ingress}
`,
  );
  const waiting = old(
    'v1',
    'ConfigMap',
    '  annotations:\n    config.kubernetes.io/depends-on: extensions/namespaces/shop/Ingress/cart\n',
  );
  const { files } = migrate({ Kptfile: kptfile, 'a.yaml': INGRESS, 'b.yaml': waiting });
  expect(files.Kptfile).toBe(kptfile.replace('extensions/v1beta1', 'networking.k8s.io/v1'));
  expect(files['b.yaml']).toBe(waiting.replace('extensions', 'networking.k8s.io'));
});

describe('what has no safe conversion is left alone, and listed', () => {
  const indented = (text) => text.replace(/^(?=.)/gm, '    ');
  const deployment = workload('apps/v1beta1', 'Deployment');

  test.each([
    [
      'a PodSecurityPolicy',
      { 'a.yaml': old('policy/v1beta1', 'PodSecurityPolicy') },
      /^a.yaml:1: .*Pod Security Admission/,
    ],
    [
      'a Helm template, even one that is valid YAML',
      { 'Chart.yaml': 'name: cart\n', 'templates/a.yaml': ROLE },
      /^templates\/a.yaml:1: .*Helm template/,
    ],
    [
      'another template',
      { 'a.yaml': `{% if x %}\n${ROLE}{% endif %}\n` },
      /^a.yaml:2: .*a template or is broken. On line 1, this is not valid YAML/,
    ],
    [
      'a version that a setter gives',
      { 'a.yaml': ROLE.replace('\n', ' # kpt-set: ${api}\n') },
      /^a.yaml:1: .*a setter gives/,
    ],
    [
      'a request with no signer',
      { 'a.yaml': old('certificates.k8s.io/v1beta1', 'CertificateSigningRequest') },
      /signerName/,
    ],
    [
      'an object inside a text',
      { 'a.yaml': old('v1', 'ConfigMap', `data:\n  app: |\n${indented(deployment)}`) },
      /^a.yaml:6: .*holds a Deployment/,
    ],
    [
      'an object inside another',
      { 'a.yaml': old('example.com/v1', 'Trial', `spec:\n  run:\n${indented(deployment)}`) },
      /^a.yaml:7: .*holds a Deployment/,
    ],
  ])('%s', (_, before, remark) => {
    const leftAlone = [expect.stringMatching(remark)];
    expect(migrate(before)).toEqual({ files: before, converted: 0, toCheck: [], leftAlone });
  });

  test('an object whose replacement is newer than kubernetesVersion', () => {
    expect(migrateText(INGRESS, { minorVersion: 18 })).toMatchObject({
      text: INGRESS,
      leftAlone: [expect.stringContaining('needs Kubernetes 1.19')],
    });
  });
});

test('a field of any wrong type does not crash the conversion, or lose the object', () => {
  const pathsIn = (value, above = []) =>
    Object.entries(value && typeof value === 'object' ? value : {}).flatMap(([key, child]) => [
      [...above, key],
      ...pathsIn(child, [...above, key]),
    ]);
  const places = SAMPLES.flatMap((text) =>
    pathsIn(parse(text))
      .filter(([top]) => !['apiVersion', 'kind', 'metadata'].includes(top))
      .map((path) => ({ text, path })),
  );
  const values = fc.constantFrom(null, '', 'text', 0, true, [], [null], ['text'], [[]], {}, [{}]);
  fc.assert(
    fc.property(fc.constantFrom(...places), values, ({ text, path }, value) => {
      const object = parse(text);
      path.slice(0, -1).reduce((parent, key) => parent[key], object)[path.at(-1)] = value;
      const after = migrateText(stringify(object));
      expect(after.object).toMatchObject({ kind: object.kind, metadata: object.metadata });
      expect(after.converted + after.leftAlone.length).toBeGreaterThan(0);
    }),
    { seed: 7, numRuns: 400 },
  );
});
