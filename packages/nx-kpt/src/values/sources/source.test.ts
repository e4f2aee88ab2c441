import { setTimeout as sleep } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { configMap, kptPackage } from '../../../../../testing/fixtures.ts';
import { inputsOf } from '../../render/inputs.ts';
import { Packages } from '../../render/testing/render.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { givenSource } from './given.ts';
import { settersFrom } from './source.ts';

const MAP = `${configMap('map')}  size: small # kpt-set: \${size}\n`;
const VALUES = { values: { size: 'small' } };

/** Makes one of the sources in the table answer later, as one that asks a server would. */
const answerLater = (answer) =>
  jest.spyOn(givenSource, 'read').mockImplementation(async ({ directory }) => {
    await sleep(1);
    return settersFrom(answer(directory), directory, 'a slow source');
  });

afterEach(() => jest.restoreAllMocks());

describe('a source that answers later', () => {
  test('fills in markers, and is asked once for each package', async () => {
    const read = answerLater(() => ({ size: 'large' }));
    const packages = new Packages(kptPackage('app', { 'map.yaml': MAP }, VALUES));
    expect((await packages.render('app'))[0].data.size).toBe('large');
    expect(read).toHaveBeenCalledTimes(1);
  });

  test("chooses a kustomization's files and the cluster", async () => {
    answerLater(() => ({ size: 'large' }));
    const files = {
      'kustomization.yaml': 'resources:\n  - small.yaml # kpt-set: ${size}.yaml\n',
      'small.yaml': configMap('small'),
      'large.yaml': configMap('large'),
    };
    const annotations = { 'nx-kpt.dev/context': '${size}-cluster' };
    const context = new Packages(kptPackage('app', files, { ...VALUES, annotations })).context();
    const [{ inputs }] = (await inputsOf(context, 'app')).builds;
    expect(inputs.files).toEqual(['app/kustomization.yaml', 'app/large.yaml']);
    expect(await context.values.context('app')).toBe('large-cluster');
  });

  test('fails the render of a package, but only a lookup in that package', async () => {
    answerLater((directory) => {
      if (directory === 'broken') throw new DiagnosticError('source-failed', 'it gave no answer.');
      return {};
    });
    const packages = new Packages({
      ...kptPackage('app', { 'map.yaml': MAP }, VALUES),
      ...kptPackage('broken', { 'map.yaml': MAP }, VALUES),
    });
    await expect(packages.render('broken')).rejects.toThrow('it gave no answer');
    const valueOf = await packages.context().values.lookupFor(['app/map.yaml', 'broken/map.yaml']);
    expect(valueOf('app/map.yaml', 'size')).toBe('small');
    expect(() => valueOf('broken/map.yaml', 'size')).toThrow('it gave no answer');
  });
});
