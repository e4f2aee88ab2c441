import { Packages } from '../render/testing/render.ts';
import { configMap, object, run } from './testing/run.ts';

const ANNOTATION = 'cnrm.cloud.google.com/project-id';

test('annotates the Config Connector resources that have no project', () => {
  const { objects } = run('set-project-id:v0.2', configMap({ 'project-id': 'new' }), [
    object('dns.cnrm.cloud.google.com/v1', 'Zone', 'a'),
    object('dns.cnrm.cloud.google.com/v1', 'Zone', 'b', {
      metadata: { annotations: { [ANNOTATION]: 'own' } },
    }),
    object('core.cnrm.cloud.google.com/v1', 'ConfigConnector', 'c'),
  ]);
  expect(objects.map(({ metadata }) => metadata.annotations?.[ANNOTATION])).toEqual([
    'new',
    'own',
    undefined,
  ]);
});

test('gives the setter to a later apply-setters', async () => {
  const packages = new Packages({
    'app/Kptfile': `apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: { name: app }\npipeline:\n  mutators:
    - { image: set-project-id, configMap: { project-id: new } }
    - { image: apply-setters, configPath: setters.yaml }\n`,
    'app/setters.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: old # kpt-set: ${project-id}\n',
  });
  expect((await packages.render('app'))[0].metadata.name).toBe('new');
});
