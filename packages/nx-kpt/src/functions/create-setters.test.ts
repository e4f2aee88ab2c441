import { triviaAt } from '../yaml/trivia.ts';
import { configMap, object, run } from './testing/run.ts';

test('marks scalars, with the longest value first, and lists in any order', () => {
  const config = configMap({ app: 'web', image: 'web.v2', port: '80', zones: '[b, a]' });
  const data = { image: 'web.v2:web', port: 80, zones: ['a', 'b'], other: 'wax', text: 'web\nweb' };
  const [{ spec }] = run(
    'create-setters:v0.1',
    config,
    object('example.com/v1', 'Widget', 'w', { spec: data }),
  ).objects;
  expect(spec).toEqual(data);
  expect(Object.keys(data).map((key) => triviaAt(spec, key)?.comment)).toEqual([
    ' kpt-set: ${image}:${app}',
    ' kpt-set: ${port}',
    ' kpt-set: ${zones}',
    undefined,
    undefined,
  ]);
});

test.each([{}, { name: '' }, { name: '[' }])('refuses the config %j', (data) => {
  expect(() => run('create-setters', configMap(data), [])).toThrow(
    expect.objectContaining({ code: 'function-config-invalid' }),
  );
});
