import { join } from 'node:path';
import { packagesIn, renderAll } from '../support/outputs.ts';
import { TestWorkspace, parseObjects, shared } from '../support/workspace.ts';

const BUILT_IN = /\/(apply-setters|set-namespace|set-labels|set-annotations|search-replace):/;

const workspace = new TestWorkspace().copy(join(shared, 'corpus/blueprints'), 'blueprints');
const packages = packagesIn(workspace, 'blueprints');
let printed, outputOf;

beforeAll(async () => {
  ({ printed, outputOf } = await renderAll(workspace));
});

function otherImagesOf(root) {
  const [{ pipeline }] = parseObjects(workspace.read(`${root}/Kptfile`));
  const steps = [...(pipeline?.mutators ?? []), ...(pipeline?.validators ?? [])];
  return steps.map(({ image }) => image).filter((image) => !BUILT_IN.test(image));
}

const isWithin = (inner, outer) => `${inner}/`.startsWith(`${outer}/`);
const withOtherImages = packages.filter((root) => otherImagesOf(root).length > 0);

test('every blueprint is a project', async () => {
  expect(await workspace.nxJson('show projects --json')).toHaveLength(64);
});

test('the 53 blueprints whose trees need only built-ins render with no container runtime', () => {
  const builtInOnly = packages.filter(
    (root) => !withOtherImages.some((other) => isWithin(root, other) || isWithin(other, root)),
  );
  expect(builtInOnly).toHaveLength(53);
  expect(builtInOnly.filter((root) => !outputOf(root))).toEqual([]);
});

test('only the packages that a container would see fail', () => {
  expect(packages.filter((root) => !outputOf(root))).toEqual(
    packages.filter((root) => withOtherImages.some((other) => isWithin(root, other))),
  );
});

test('each failure names the function that needs a runtime', () => {
  const images = packages.flatMap((root) => otherImagesOf(root).slice(0, 1));
  for (const image of images)
    expect(printed).toContain(`the function "${image}" needs a container runtime`);
});
