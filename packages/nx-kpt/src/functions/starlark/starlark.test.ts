import { jest } from '@jest/globals';
import { Packages } from '../../render/testing/render.ts';

const LOCAL = '  annotations: { config.kubernetes.io/local-config: "true" }\n';
const indent = (text, spaces) => text.replace(/^(?=.)/gm, ' '.repeat(spaces));
const kptfile = (pipeline) =>
  `apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: { name: app }\npipeline:\n${pipeline}`;

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 1 # kpt-set: \${replicas}
  template:
    spec:
      containers:
        - name: server
          image: server:1 # kpt-set: server:\${tag}
`;

/** The script starts at line 7 of app/script.yaml. */
function packageWith(source, { tag = 'v0.5.0', list = 'mutators', after = '', files = {} } = {}) {
  return new Packages({
    'app/Kptfile': kptfile(
      `  ${list}:\n    - { image: "starlark:${tag}", configPath: script.yaml }\n${after}`,
    ),
    'app/script.yaml': `apiVersion: fn.kpt.dev/v1alpha1\nkind: StarlarkRun\nmetadata:\n  name: script\n${LOCAL}source: |\n${indent(source, 2)}\nparams: { team: café, ratio: 1.0, id: 9007199254740993 }\n`,
    'app/deployment.yaml': DEPLOYMENT,
    ...files,
  });
}

afterEach(() => jest.restoreAllMocks());

const render = (...args) => packageWith(...args).render('app');
const failure = (...args) =>
  render(...args).then(
    () => undefined,
    (error) => error,
  );
const onDeployment = (body) =>
  `for r in ctx.resource_list["items"]:\n  if r["kind"] == "Deployment":\n${indent(body, 4)}`;
const valueOf = async (expression, loads = '') =>
  (await render(`${loads}\n${onDeployment(`r["value"] = ${expression}`)}`))[0].value;

test('a script changes, adds and removes resources, those of subpackages too', async () => {
  const packages = packageWith(
    `items = [r for r in ctx.resource_list["items"] if r["kind"] != "Deployment" or r["metadata"]["name"] != "cart"]
for r in items:
  r["metadata"]["labels"] = {"team": ctx.resource_list["functionConfig"]["params"]["team"]}
ctx.resource_list["items"] = items + [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}]`,
    {
      files: {
        'app/db/Kptfile': kptfile('  mutators: []\n'),
        'app/db/db.yaml': DEPLOYMENT.replace('cart', 'db'),
      },
    },
  );
  expect(await packages.render('app')).toEqual([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
  ]);
  expect((await packages.render('app/db'))[0].metadata).toEqual({
    name: 'db',
    labels: { team: 'café' },
  });
});

test('markers survive for a later apply-setters, also on a list item that has moved', async () => {
  const [{ spec }] = await render(
    onDeployment(
      'r["spec"]["replicas"] += 1\nr["spec"]["template"]["spec"]["containers"].insert(0, {"name": "proxy", "image": "proxy"})',
    ),
    { after: '    - { image: "apply-setters:v0.2", configMap: { replicas: "5", tag: "2" } }\n' },
  );
  expect(spec.replicas).toBe(5);
  expect(spec.template.spec.containers.map(({ image }) => image)).toEqual(['proxy', 'server:2']);
});

test('resources that a script makes from the same parts share nothing afterwards', async () => {
  const objects = await render(
    `[r] = [r for r in ctx.resource_list["items"] if r["kind"] == "Deployment"]
ctx.resource_list["items"].append(dict(r, metadata={"name": "copy"}))`,
    {
      after:
        '    - { image: "set-image:v0.1", configMap: { name: server, newTag: "9" }, selectors: [{ name: copy }] }\n',
    },
  );
  expect(objects.map(({ spec }) => spec.template.spec.containers[0].image)).toEqual([
    'server:1',
    'server:9',
  ]);
});

test('the markers in a mapping that a script replaces survive', async () => {
  const objects = await render(
    onDeployment('r["spec"] = {"replicas": 2}\nr["metadata"]["name"] = "new"'),
    {
      after: '    - { image: "apply-setters:v0.2", configMap: { replicas: "5" } }\n',
    },
  );
  expect(objects).toEqual([
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'new' }, spec: { replicas: 5 } },
  ]);
});

test('numbers keep their type and their digits', async () => {
  expect(await valueOf('"%(ratio)r %(id)d" % ctx.resource_list["functionConfig"]["params"]')).toBe(
    '1.0 9007199254740993',
  );
});

test.each([
  [
    'krmfn.star',
    'krmfn',
    '[krmfn.match_gvk(r, "apps/v1", "Deployment"), krmfn.match_name(r, "x"), krmfn.match_namespace(r, "")]',
    [true, false, true],
  ],
  ['encoding/json.star', 'json', 'json.decode(json.encode(r["spec"]))["replicas"]', 1],
  ['encoding/yaml.star', 'yaml', 'yaml.loads("a: [1, é]")', { a: [1, 'é'] }],
  [
    'encoding/yaml.star',
    'yaml',
    'yaml.dumps({"b10": [{"x": "1", "y0": []}], "b9": {"c": None}}, "z")',
    'b9:\n  c: null\nb10:\n- x: "1"\n  y0: []\n---\nz\n',
  ],
  ['encoding/base64.star', 'base64', 'base64.encode("a")', 'YQ=='],
  ['re.star', 're', 're.sub("a+", "-", "caat")', 'c-t'],
])('%s gives %s: %s', async (file, name, expression, expected) => {
  expect(await valueOf(expression, `load("${file}", "${name}")`)).toEqual(expected);
});

test('ctx has the schemas of Kubernetes, and none of the variables of this machine', async () => {
  const definition = 'ctx.open_api["definitions"]["io.k8s.api.apps.v1.Deployment"]';
  expect(
    await valueOf(`[${definition}["properties"]["metadata"]["$ref"], sorted(ctx.environment)]`),
  ).toEqual([
    '#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta',
    ['LOG_TO_STDERR', 'PATH', 'STRUCTURED_RESULTS'],
  ]);
});

test.each([
  ['x = 1\nfail("no", x)', 'starlark-failed', 'app/script.yaml:8: fail: no 1'],
  [
    'print("first")\n\n{}["a"]',
    'starlark-failed',
    'app/script.yaml:9: key "a" not in dict\nprinted: first',
  ],
  ['x = 1\nx = (', 'starlark-invalid', 'app/script.yaml:8: got end of file'],
  ['def f(): f()\nf()', 'starlark-limit', 'app/script.yaml:7: Starlark stack overflow'],
  [
    'load("http.star", "http")',
    'starlark-failed',
    'app/script.yaml:7: cannot load http.star: it reaches the network',
  ],
  [
    'load("../lib.star", "f")',
    'starlark-failed',
    'cannot load ../lib.star: there is no such module',
  ],
  ['ctx.resource_list["items"] = {}', 'starlark-failed', 'is a dict, not a list'],
  [onDeployment('r["self"] = r'), 'starlark-failed', 'a dict contains itself'],
  [onDeployment('r["x"] = float("nan")'), 'starlark-failed', 'nan is not a number'],
  [onDeployment('r["x"] = set()'), 'starlark-failed', 'a set cannot be written as YAML'],
  [
    onDeployment('r.pop("kind")'),
    expect.any(String),
    'the script returned something that is not a resource',
  ],
])('%j fails', async (source, code, message) => {
  expect(await failure(source)).toMatchObject({ code, message: expect.stringContaining(message) });
});

test('an error has its line and column in a file with CRLF, and in a Kptfile', async () => {
  const step =
    '  mutators:\n    - image: starlark\n      configMap:\n        source: |\n          x = 1\n          y = z\n';
  const error = await failure('pass', {
    files: { 'app/Kptfile': kptfile(step).replaceAll('\n', '\r\n') },
  });
  expect(error.at).toEqual({ file: 'app/Kptfile', line: 10, column: 15 });
});

test('an error in a quoted script names the line of the string and the line in it', async () => {
  const step = '  mutators:\n    - image: starlark\n      configMap: { source: "x = 1\\ny = z" }\n';
  const error = await failure('pass', { files: { 'app/Kptfile': kptfile(step) } });
  expect(error.message).toMatch(/^app\/Kptfile:7: undefined: z.*\(line 2 of the script\)/);
});

test('a failure does not show the value of a Secret', async () => {
  const secret =
    'apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData: { password: open-sesame }\n';
  const { message } = await failure(
    'fail([r.get("stringData") for r in ctx.resource_list["items"]])',
    { files: { 'app/secret.yaml': secret } },
  );
  expect(message).toContain('"password"');
  expect(message).not.toContain('open-sesame');
});

test("a validator's edits are discarded", async () => {
  const [{ spec }] = await render(onDeployment('r["spec"]["replicas"] = 9'), {
    list: 'validators',
  });
  expect(spec.replicas).toBe(1);
});

test.each([
  ['v0.2.2', 'for r in []: pass', 'not within a function'],
  ['v0.2.2', 'load("math.star", "math")', 'v0.3 or later'],
  ['v0.3.0', 'load("krmfn.star", "krmfn")', 'v0.4.1 or later'],
])('%s refuses %j', async (tag, source, message) => {
  expect((await failure(source, { tag })).message).toContain(message);
});

test('a script that loads a module which only the image has runs as a container', async () => {
  const packages = packageWith('load("time.star", "time")');
  jest.replaceProperty(process, 'env', { KPT_FN_RUNTIME: packages.path('no-runtime') });
  const variables = process.env;
  await expect(packages.render('app', { variables })).rejects.toThrow(
    'the function "starlark:v0.5.0" needs a container runtime',
  );
});
