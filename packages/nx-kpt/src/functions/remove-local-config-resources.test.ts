import { object, run } from './testing/run.ts';

test('removes only what is marked "true"', () => {
  const marked = (name) =>
    object('v1', 'ConfigMap', name, {
      metadata: { annotations: { 'config.kubernetes.io/local-config': name } },
    });
  const input = [marked('true'), marked('false'), object('v1', 'ConfigMap', 'plain')];
  expect(run('remove-local-config-resources', undefined, input).objects).toEqual(input.slice(1));
});
