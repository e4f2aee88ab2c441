import { configMap, object, ownConfig, run } from './testing/run.ts';

const podSpec = (image) => ({ containers: [{ image }], initContainers: [{ image }] });
const workload = (apiVersion, kind, image) =>
  object(apiVersion, kind, 'cart', { spec: { template: { spec: podSpec(image) } } });

test.each([
  ['nginx', { newTag: '1.10' }, 'nginx:1.10'],
  ['nginx:1@sha256:ab', { newName: 'mirror/nginx' }, 'mirror/nginx:1@sha256:ab'],
  ['nginx:1', { digest: 'sha256:cd' }, 'nginx@sha256:cd'],
  ['nginx@sha256:ab', { newTag: '2' }, 'nginx:2'],
  ['host:5000/nginx', { name: 'host:5000/nginx', newTag: '2' }, 'host:5000/nginx:2'],
  ['nginx-exporter:1', { newTag: '2' }, 'nginx-exporter:1'],
])('%s with %j becomes %s', (image, settings, expected) => {
  const pod = object('v1', 'Pod', 'p', { spec: podSpec(image) });
  const { objects } = run('set-image:v0.1', configMap({ name: 'nginx', ...settings }), pod);
  expect(objects[0].spec).toEqual(podSpec(expected));
});

test.each([
  ['v0.1', ['app:2', 'app:2', 'app:2']],
  ['v0.2', ['app:2', 'app:2', 'app:1']],
  ['unstable', ['app:2', 'app:1', 'app:1']],
])('%s changes containers, init containers and Jobs in its own way', (version, expected) => {
  const input = [workload('apps/v1', 'Deployment', 'app:1'), workload('batch/v1', 'Job', 'app:1')];
  const { objects } = run(`set-image:${version}`, configMap({ name: 'app', newTag: '2' }), input);
  const [deployment, job] = objects.map(({ spec }) => spec.template.spec);
  const containers = [deployment.containers, deployment.initContainers, job.containers];
  expect(containers.map(([{ image }]) => image)).toEqual(expected);
});

test('more fields can be named, and none is ever made', () => {
  const config = ownConfig('SetImage', {
    image: { name: 'app', newTag: '2' },
    additionalImageFields: ['spec/images[]/image', 'spec/sidecar/image'].map((path) => ({
      path,
      create: true,
    })),
  });
  const widget = object('example.com/v1', 'Widget', 'w', { spec: { images: [{ image: 'app' }] } });
  expect(run('set-image', config, widget).objects[0].spec).toEqual({
    images: [{ image: 'app:2' }],
  });
});

test.each([
  [{ newTag: '2' }, 'which image'],
  [{ name: 'app' }, 'nothing to change'],
  [{ name: 'app', newTag: '2', digest: 'sha256:ab' }, 'both a new tag and a digest'],
  [{ name: 'app', newtag: '2' }, 'Did you mean "newTag"?'],
])('the config %j is refused', (data, message) => {
  expect(() => run('set-image', configMap(data), [])).toThrow(message);
});
