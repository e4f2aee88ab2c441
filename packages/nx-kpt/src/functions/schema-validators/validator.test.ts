import { jest } from '@jest/globals';
import { imageOf } from '../../package/image.ts';
import { createShared } from '../../support/collections.ts';
import { findBuiltIn } from '../catalog.ts';
import { externalFunction } from '../external/function.ts';
import { configMap, object, resourcesOf } from '../testing/run.ts';

const KUBEVAL = 'gcr.io/kpt-fn/kubeval:v0.3';
const KUBECONFORM = 'ghcr.io/kptdev/krm-functions-catalog/kubeconform:latest';
const CUSTOM = object('example.com/v1', 'Widget', 'cart');
const service = (spec) => object('v1', 'Service', 'cart', { spec });

const container = jest
  .spyOn(externalFunction, 'run')
  .mockReturnValue({ resources: [], results: [{ severity: 'info', message: 'container' }] });
afterAll(() => container.mockRestore());

/** The codes of its errors, or else its results. */
async function outcome(image, config, objects) {
  const input = { resources: resourcesOf(objects), config: configMap(config), directory: 'app' };
  const context = { shared: createShared(), sources: { root: import.meta.dirname } };
  try {
    const { results } = await findBuiltIn(imageOf({ image })).run(input, { context });
    return results.map(({ severity, message }) => (severity === 'info' ? message : severity));
  } catch (error) {
    return error.diagnostics.map(({ code }) => code);
  }
}

describe.each([KUBEVAL, KUBECONFORM])('%s', (image) => {
  test.each([
    ['a wrong type', {}, service({ ports: 80 }), ['wrong-type']],
    ['a missing field', {}, service({ ports: [{}] }), ['missing-field']],
    ['an unknown field', {}, service({ port: 80 }), []],
    ['an unknown field, when strict', { strict: 'true' }, service({ port: 80 }), ['unknown-field']],
    ['what only a server refuses', {}, service({ type: 'Other', ports: [{ port: 70000 }] }), []],
    ['a skipped kind', { skip_kinds: 'Widget,Service' }, [CUSTOM, service({ ports: 80 })], []],
    ['an ignored kind', { ignore_missing_schemas: 'true' }, CUSTOM, []],
    ['a schema location', { schema_location: 'file:///schemas' }, service({}), ['container']],
  ])('with %s', async (_, config, objects, expected) => {
    expect(await outcome(image, config, objects)).toEqual(expected);
  });
});

test.each([
  [KUBEVAL, 'example.com/v1', 'Widget', ['schema-missing']],
  [KUBECONFORM, 'example.com/v1', 'Widget', ['warning']],
  [KUBEVAL, 'batch/v1beta1', 'CronJob', ['container']],
  [KUBEVAL, 'cloud.google.com/v1', 'BackendConfig', ['container']],
  [KUBEVAL, 'batch/v1', 'CronJob', []],
  ['gcr.io/kpt-fn/kubeval:v0.2', 'batch/v1', 'CronJob', ['schema-missing']],
  ['gcr.io/kpt-fn/kubeval:v0.2.1', 'kpt.dev/v1', 'Kptfile', []],
  ['gcr.io/kpt-fn/kubeval:v0.2.0', 'kpt.dev/v1', 'Kptfile', ['schema-missing']],
])('%s with %s %s gives %j', async (image, apiVersion, kind, expected) => {
  expect(await outcome(image, {}, object(apiVersion, kind, 'cart'))).toEqual(expected);
});
