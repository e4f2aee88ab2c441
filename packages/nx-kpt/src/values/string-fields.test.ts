import { kptPackage } from '../../../../testing/fixtures.ts';
import { Packages } from '../render/testing/render.ts';

const POD = `apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {version: one, mistyped: 7}
spec:
  priority: 1
  containers:
    - env: [{name: DEBUG, value: off-for-now}]
`;
const WIDGET = `apiVersion: example.com/v1
kind: Widget
metadata:
  name: w
  labels:
    shard: SHARD
spec:
  hostname: HOST
`;

function replace(path, value) {
  const configMap = { 'by-path': path, 'put-value': value };
  const mutators = [{ image: 'gcr.io/kpt-fn/search-replace:v0.2', configMap }];
  return new Packages(kptPackage('app', { 'a.yaml': POD }, { mutators })).render('app');
}

test('search-replace writes a string where Kubernetes needs one, and a number elsewhere', async () => {
  const [labelled] = await replace('metadata.labels.version', '1.10');
  expect(labelled.metadata.labels).toEqual({ version: '1.10', mistyped: 7 });
  const [debugged] = await replace('spec.containers[0].env[0].value', 'true');
  expect(debugged.spec.containers[0].env[0].value).toBe('true');
  const [urgent] = await replace('spec.priority', '9');
  expect(urgent.spec.priority).toBe(9);
});

test("a program's number is a string in a label, but keeps its type in a custom spec", async () => {
  const mutators = [{ exec: 'sed -e s/SHARD/3/ -e s/HOST/true/' }];
  const [widget] = await new Packages(kptPackage('app', { 'a.yaml': WIDGET }, { mutators })).render(
    'app',
  );
  expect(widget).toMatchObject({ metadata: { labels: { shard: '3' } }, spec: { hostname: true } });
});
