import { imageOf } from '../package/image.ts';
import { findBuiltIn } from './catalog.ts';

const find = (image, tag) => findBuiltIn(imageOf({ image, tag }));

test.each([
  ['set-labels:v0.1', undefined, 'set-labels:v0.1.5'],
  ['set-labels', undefined, 'set-labels:v0.2.4'],
  ['set-labels:v0', undefined, 'set-labels:v0.2.4'],
  ['gcr.io/kpt-fn/set-namespace:v0.4', undefined, 'set-namespace:v0.4.1'],
  ['ghcr.io/kptdev/krm-functions-catalog/set-namespace:v0.4', undefined, 'set-namespace:v0.4.5'],
  ['set-namespace:v0.4.1', 'v0.2.0', 'set-namespace:v0.2.0'],
  ['set-namespace', '~0.3', 'set-namespace:v0.3.4'],
  ['set-namespace', '>= 0.1.0, < 0.2.0', 'set-namespace:v0.1.4'],
  ['set-namespace', '0.4.0 - 0.4.1', 'set-namespace:v0.4.1'],
  ['set-namespace', 'v0.2.x', 'set-namespace:v0.2.0'],
])('%s with the tag %s is %s', (image, tag, release) => {
  expect(find(image, tag)).toBeDefined();
  expect(find(image, tag)).toBe(find(release));
});

test.each([
  ['set-labels:v0.9.0'],
  ['set-labels:v0.1.99'],
  ['set-labels:v0.3'],
  ['set-labels:nightly'],
  ['set-labels', '>=1'],
  ['set-labels:v0.1.5@sha256:0123'],
  ['registry.example.com/kpt-fn/set-labels:v0.1.5'],
  ['gcr.io/other/set-labels:v0.1.5'],
  ['gatekeeper:v0.2'],
  ['constructor'],
])('%s is not built in', (...[image, tag]) => {
  expect(find(image, tag)).toBeUndefined();
});

test('only the functions that must see other resources have the scope of the whole set', () => {
  const scopes = ['set-labels', 'set-namespace:v0.1', 'set-namespace:v0.2', 'apply-replacements'];
  expect(scopes.map((image) => find(image).scope)).toEqual(['resource', 'resource', 'set', 'set']);
});

test("building the graph runs no user's script", () => {
  expect(find('starlark:v0.4')).toMatchObject({ skippedByGraph: true, scope: 'set' });
});
