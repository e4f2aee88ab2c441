import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { kptPackage, manifest } from '../testing/fixtures.ts';
import { Repository, checkout } from './support/workspace.ts';

test('an older Nx gets a message that says what to do', async () => {
  const { createNodes } = await import('../packages/nx-kpt/src/index.ts');
  const { root } = new Repository({ 'node_modules/nx/package.json': { version: '21.6.0' } });
  const printed = jest.spyOn(console, 'error').mockImplementation(() => {});
  const message =
    'nx-kpt needs Nx 22 or later, and this workspace has 21.6.0.\nUpgrade it: nx migrate latest';

  await expect(createNodes[1](['app/Kptfile'], {}, { workspaceRoot: root })).rejects.toThrow(
    message,
  );
  expect(printed.mock.calls).toEqual([[message]]);
  printed.mockRestore();
});

test('the root package, which a git URL installs, needs what the plugin needs', () => {
  const [root, plugin] = ['.', 'packages/nx-kpt'].map((folder) => {
    const { version, engines, dependencies, peerDependencies } = JSON.parse(
      readFileSync(join(checkout, folder, 'package.json'), 'utf8'),
    );
    return { version, engines, dependencies, peerDependencies };
  });
  expect(root).toEqual(plugin);
});

test('the entry that Nx requires offers what the ES module does', async () => {
  const required = createRequire(import.meta.url)('../packages/nx-kpt/dist/index.cjs');
  const imported = await import('../packages/nx-kpt/src/index.ts');
  expect(Object.keys(required).sort()).toEqual(Object.keys(imported).sort());
  expect(required.createNodes[0]).toBe(imported.createNodes[0]);
});

describe("a package's validate, whose autoscaler is in a package that no edge leads to", () => {
  const autoscaler = manifest({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web', namespace: 'shop' },
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  });
  const deployment = manifest({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', namespace: 'shop' },
    spec: { replicas: 2 },
  });

  test.each([
    ['23.3.0', {}, true],
    ['24.0.0', { affected: { legacy: true } }, true],
    ['24.0.0', {}, false],
  ])('under Nx %s with %j, has its files as inputs: %s', async (version, nxJson, expected) => {
    const { createNodes } = await import('../packages/nx-kpt/src/index.ts');
    const { root } = new Repository({
      'node_modules/nx/package.json': { version },
      ...kptPackage('app', { 'web.yaml': deployment }),
      ...kptPackage('scaling', { 'web.yaml': autoscaler }),
    });
    const context = { workspaceRoot: root, nxJsonConfiguration: nxJson };
    const [[, { projects }]] = await createNodes[1](
      ['app/Kptfile', 'scaling/Kptfile'],
      {},
      context,
    );
    const inputs = JSON.stringify(projects.app.targets.validate.inputs);
    expect(inputs.includes('{workspaceRoot}/scaling/**')).toBe(expected);
  });
});
