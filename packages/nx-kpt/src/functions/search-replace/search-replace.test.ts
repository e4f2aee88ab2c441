import fc from 'fast-check';
import { triviaAt } from '../../yaml/trivia.ts';
import { configMap, resourcesOf, run } from '../testing/run.ts';
import { matchesPath } from './path.ts';
import { searchReplaceV02 } from './search-replace.ts';

const pod = `
apiVersion: v1
kind: Pod
metadata:
  name: shop-cart
spec:
  port: 80
  text: "80"
  containers:
    - image: shop/cart:1.10
      args: [a, b]
`;
const search = (data, input = pod) => run('search-replace', configMap(data), input);
const specAfter = (data) => search(data).objects[0].spec;

test('a value that was in quotes stays a string, and another takes the type of its new text', () => {
  expect(specAfter({ 'by-value': '80', 'put-value': '443' })).toMatchObject({
    port: 443,
    text: '443',
  });
});

test('a name stays text', () => {
  expect(search({ 'by-path': 'metadata.name', 'put-value': '007' }).objects[0].metadata.name).toBe(
    '007',
  );
});

test('a value at a plain path is made where it is missing', () => {
  expect(specAfter({ 'by-path': 'spec.limits.cpu', 'put-value': '2' }).limits).toEqual({ cpu: 2 });
});

test('groups fill the new value and the comment, and other references stay', () => {
  const [container] = specAfter({
    'by-path': '**.image',
    'by-value-regex': '^shop/(?P<rest>.*)',
    'put-value': 'mirror/${1}',
    'put-comment': 'kpt-set: ${registry}/${1}',
  }).containers;
  expect(container.image).toBe('mirror/cart:1.10');
  expect(triviaAt(container, 'image').comment).toBe(' kpt-set: ${registry}/cart:1.10');
});

test('a comment goes on the key of a list', () => {
  const [container] = specAfter({
    'by-path': 'spec.containers[*].args',
    'put-comment': 'kpt-set: ${args}',
  }).containers;
  expect(triviaAt(container, 'args').comment).toBe(' kpt-set: ${args}');
});

test('a search alone lists the fields, without their values', () => {
  expect(search({ 'by-value': '80' }).results.map(({ message }) => message)).toEqual([
    'spec.port matches.',
    'spec.text matches.',
  ]);
});

test("by-file-path starts at the resource's own package", () => {
  const resources = ['app/pod.yaml', 'app/sub/pod.yaml', 'app/folder/pod.yaml'].flatMap((file) =>
    resourcesOf(pod, file),
  );
  searchReplaceV02.run({
    resources,
    config: configMap({ 'by-file-path': '*.yaml', 'by-value': '80', 'put-value': '1' }),
    directory: 'app',
    packageOf: (file) => (file.startsWith('app/sub/') ? 'app/sub' : 'app'),
  });
  expect(resources.map(({ object }) => object.spec.port)).toEqual([1, 1, 80]);
});

test('an expression that would backtrack for years finishes', () => {
  const input = pod.replace('shop-cart', `${'a'.repeat(5000)}b`);
  expect(search({ 'by-value-regex': '^(a+)+a$' }, input).results).toEqual([]);
});

test.each([
  [{ 'by-value': 'a', 'by-value-regex': 'a' }, 'both by-value and by-value-regex'],
  [{ 'by-vaule': 'a' }, 'Did you mean "by-value"?'],
  [{ 'by-value-regex': '(?=a)' }, 'not a valid regular expression'],
  [{ 'by-value-regex': '(8)0', 'put-value': '${2}' }, 'no group for ${2}'],
])('the config %j is refused', (data, message) => {
  expect(() => search(data)).toThrow(message);
});

test('v0.1 has no by-file-path', () => {
  expect(() => run('search-replace:v0.1', configMap({ 'by-file-path': 'a' }), pod)).toThrow(
    'no setting',
  );
});

test('a path matches a pattern exactly when the regular expression for the pattern does', () => {
  const expressions = {
    a: 'a/',
    'b[0]': 'b\\[0\\]/',
    'b[*]': 'b\\[\\d\\]/',
    '*[1]': '\\w\\[1\\]/',
    '*': '[^/]+/',
    '**': '([^/]+/)*',
  };
  const listOf = (values) => fc.array(fc.constantFrom(...values), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(
      listOf(['a', 'b', 'b[0]', 'b[1]']),
      listOf(Object.keys(expressions)),
      (path, pattern) => {
        const expression = new RegExp(`^${pattern.map((part) => expressions[part]).join('')}$`);
        expect(matchesPath(path.join('.'), pattern.join('.'))).toBe(
          expression.test(`${path.join('/')}/`),
        );
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});
