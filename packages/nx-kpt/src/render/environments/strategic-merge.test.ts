import { execa } from 'execa';
import fc from 'fast-check';
import { describeWith } from '../../../../../testing/programs.ts';
import { Repository } from '../../../../../testing/repository.ts';
import { KubernetesSchemas } from '../../validate/schema/built-in.ts';
import { strategicMerge } from './strategic-merge.ts';

const schemas = new KubernetesSchemas();
const merge = (object, patch) => strategicMerge(object, patch, schemas);
const pod = (spec, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'p', ...metadata },
  spec,
});
const patched = (spec, patch) => merge(pod(spec), { spec: patch }).spec;
const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name }));

test.each([
  [
    '$patch: replace in a list',
    { containers: [a, b] },
    { containers: [c, { $patch: 'replace' }] },
    { containers: [c] },
  ],
  [
    '$patch: replace in a mapping',
    { nodeSelector: { x: '1' } },
    { nodeSelector: { $patch: 'replace', y: '2' } },
    { nodeSelector: { y: '2' } },
  ],
  [
    '$patch: delete in a mapping',
    { nodeSelector: { x: '1' } },
    { nodeSelector: { $patch: 'delete' } },
    {},
  ],
  [
    '$retainKeys',
    { volumes: [{ ...a, emptyDir: {} }] },
    { volumes: [{ ...a, $retainKeys: ['name', 'secret'], secret: {} }] },
    { volumes: [{ ...a, secret: {} }] },
  ],
  [
    '$setElementOrder',
    { containers: [a, b, c] },
    { '$setElementOrder/containers': [c, b, a] },
    { containers: [c, b, a] },
  ],
])('%s', (_, spec, patch, expected) => {
  expect(patched(spec, patch)).toEqual(expected);
});

test('one port number with two protocols is two ports', () => {
  const withPorts = (...ports) => ({ containers: [{ ...a, ports }] });
  const udp = { containerPort: 53, protocol: 'UDP' };
  expect(patched(withPorts({ containerPort: 53 }), withPorts(udp))).toEqual(
    withPorts(udp, { containerPort: 53 }),
  );
});

test("a custom kind's lists are replaced, apart from those of its metadata", () => {
  const widget = (items, finalizers) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'w', finalizers },
    spec: { items },
  });
  expect(merge(widget([a], ['x']), widget([b], ['y']))).toEqual(widget([b], ['y', 'x']));
});

test.each([
  [{ containers: [{ image: 'x' }] }, 'spec.containers[0] has no "name"'],
  [{ containers: [{ $patch: 'delete' }] }, 'names no item'],
  [{ tolerations: [{ key: 'x', $patch: 'delete' }] }, 'a patch replaces this list whole'],
  [{ $patch: 'remove' }, 'spec.$patch must be delete, replace or merge'],
])('refuses %j', (patch, message) => {
  expect(() => patched({ containers: [a] }, patch)).toThrow(message);
});

describeWith(['kubectl'], 'against kubectl patch', () => {
  test('random patches of a Pod give the same object', async () => {
    const word = fc.constantFrom('a', 'b', 'c', 'd');
    const some = (fields, requiredKeys = []) =>
      fc.record(fields, { requiredKeys, noNullPrototype: true });
    const keyed = (key, values, fields, deletes, maxLength = 3) => {
      const item = some({ [key]: values, ...fields }, [key]);
      const deletion = some({ [key]: values, $patch: fc.constant('delete') }, [key, '$patch']);
      return fc.uniqueArray(deletes ? fc.oneof(item, item, deletion) : item, {
        selector: (each) => each[key],
        minLength: 1,
        maxLength,
      });
    };
    const container = (isPatch) =>
      some(
        {
          image: isPatch ? fc.option(word) : word,
          args: fc.array(word, { minLength: 1, maxLength: 2 }),
          env: keyed('name', word, { value: word }, isPatch, 4),
          ports: keyed('containerPort', fc.integer({ min: 1, max: 3 }), { name: word }, isPatch),
          volumeMounts: keyed('mountPath', word, { name: word }, isPatch),
        },
        isPatch ? [] : ['env', 'ports', 'volumeMounts'],
      );
    // Each container is a case of its own, so that one run of kubectl judges hundreds.
    const containers = (isPatch) =>
      fc
        .sample(container(isPatch), { seed: Number(isPatch) + 1, numRuns: 300 })
        .map((each, index) => ({ name: `c${index}`, ...each }));
    const original = pod(
      { containers: containers(false), tolerations: [{ key: 'a' }] },
      { finalizers: ['a', 'b', 'c'], labels: { a: 'a', b: 'b' } },
    );
    const patch = {
      metadata: {
        finalizers: ['d'],
        '$deleteFromPrimitiveList/finalizers': ['b'],
        labels: { a: null, c: 'c' },
      },
      spec: { containers: containers(true), tolerations: [{ key: 'b' }] },
    };

    const { root, env } = new Repository({ 'pod.json': original, 'patch.json': patch });
    const { stdout } = await execa({
      cwd: root,
      env,
      extendEnv: false,
    })`kubectl patch --local -f pod.json --patch-file patch.json -o json`;
    expect(merge(original, patch)).toEqual(JSON.parse(stdout));
  });
});
