import { configMap, kptPackage, setters } from '../../../../testing/fixtures.ts';
import { Fingerprinter } from './fingerprint.ts';
import { inputsOf } from './inputs.ts';
import { Packages } from './testing/render.ts';

const annotate = (fields) => ({ image: 'set-annotations:v0.1.4', ...fields });
const tree = (mutators, files = {}) =>
  new Packages({
    ...kptPackage('top', files, { mutators }),
    ...kptPackage('top/a', { 'a.yaml': configMap('a') }),
    ...kptPackage('top/b', { 'b.yaml': configMap('b') }),
  });
const annotationsOfA = async (packages) => (await packages.render('top/a'))[0].metadata.annotations;
const keyOfA = async (packages) => {
  const context = packages.context();
  return new Fingerprinter(context).ofSources(await inputsOf(context, 'top/a'));
};

describe('a condition', () => {
  const when = (expression, fields) => [
    annotate({ configMap: { ran: 'yes' }, when: expression, ...fields }),
  ];
  const hasB = "resources.exists(r, r.metadata.name == 'b' && r.kind == 'ConfigMap')";

  test('sees the whole tree, so a sibling decides the output and the cache key', async () => {
    const packages = tree(when(hasB));
    const before = await keyOfA(packages);
    expect(await annotationsOfA(packages)).toEqual({ ran: 'yes' });

    packages.write({ 'top/b/b.yaml': configMap('other') });
    expect(await annotationsOfA(packages)).toBeUndefined();
    expect(await keyOfA(packages)).not.toBe(before);
  });

  test('sees only the selected resources', async () => {
    expect(await annotationsOfA(tree(when(hasB, { exclude: [{ name: 'b' }] })))).toBeUndefined();
  });

  test('sees paths, which do not reach the output', async () => {
    const expression = `resources.exists(r, r.metadata.annotations['config.kubernetes.io/path'] == 'b.yaml')`;
    expect(await annotationsOfA(tree(when(expression)))).toEqual({ ran: 'yes' });
  });

  test('that is false starts no program', async () => {
    const packages = tree([{ exec: './no-such-program', condition: 'resources.size() == 0' }]);
    expect(await packages.render('top/a')).toHaveLength(1);
  });

  test.each(['resources.size()', 'resources.exists(', 'objects == []', 'resources[0].no == 1'])(
    'such as %s fails at its line',
    async (expression) => {
      await expect(tree(when(expression)).render('top/a')).rejects.toMatchObject({
        code: 'condition-invalid',
        at: { file: 'top/Kptfile', line: expect.any(Number) },
      });
    },
  );
});

describe('a config by reference', () => {
  const reference = (name, fields) => ({ configRef: { kind: 'ConfigMap', name, ...fields } });
  const configs = (...documents) => ({ 'configs.yaml': documents.join('---\n') });
  const [one, two] = [configMap('one', 'x', { one: '1' }), configMap('two', 'x', { two: '2' })];

  test('may share a file, which is then the only other input of a package below', async () => {
    const packages = tree(
      [annotate(reference('one')), annotate(reference('two'))],
      configs(one, two),
    );
    expect(await annotationsOfA(packages)).toEqual({ one: '1', two: '2' });

    const before = await keyOfA(packages);
    packages.write({ 'top/unrelated.yaml': configMap('unrelated') });
    expect(await keyOfA(packages)).toBe(before);
    packages.edit('top/configs.yaml', 'two:', 'three:');
    expect(await keyOfA(packages)).not.toBe(before);
  });

  test('is as earlier steps left it, and its overlay is no second match', async () => {
    const packages = tree(
      [{ image: 'apply-setters:v0.2.0', ...reference('setters') }, annotate(reference('marked'))],
      {
        'setters.yaml': setters({ size: 'small' }),
        'setters.prod.yaml': setters({ size: 'large' }),
        'marked.yaml': `${configMap('marked', 'x', { size: 'none' }).trimEnd()} # kpt-set: \${size}\n`,
      },
    );
    const [object] = await packages.render('top/a', { environment: 'prod' });
    expect(object.metadata.annotations).toEqual({ size: 'large' });
  });

  test('is not looked for in other packages', async () => {
    await expect(tree([annotate(reference('b'))]).render('top/a')).rejects.toMatchObject({
      code: 'config-missing',
    });
  });

  test('needs a namespace where two resources have its name', async () => {
    const files = configs(one, configMap('one', 'y', { other: '1' }));
    await expect(tree([annotate(reference('one'))], files).render('top/a')).rejects.toThrow(
      /matches 2 resources: top\/configs.yaml:1, top\/configs.yaml:\d+/,
    );
    const packages = tree([annotate(reference('one', { namespace: 'y' }))], files);
    expect(await annotationsOfA(packages)).toEqual({ other: '1' });
  });
});
