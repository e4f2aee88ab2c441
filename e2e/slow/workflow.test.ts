import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, kptPackage, manifest, setters } from '../../testing/fixtures.ts';
import { describeWithCluster } from '../support/cluster.ts';
import { Runner } from '../support/runner.ts';
import { TestWorkspace, temporaryFolder } from '../support/workspace.ts';

const JOBS_TIMEOUT = 600_000;

/** No controller runs here, so this never becomes ready. */
const STUCK = manifest({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'stuck' },
  spec: {
    selector: { matchLabels: { app: 'stuck' } },
    template: {
      metadata: { labels: { app: 'stuck' } },
      spec: { containers: [{ name: 'main', image: 'example.com/stuck' }] },
    },
  },
});

const MAP = `apiVersion: v1
kind: ConfigMap
metadata:
  name: svc # kpt-set: \${name}
data:
  image: none # kpt-set: \${image}
`;

/** A package with one ConfigMap, in one environment. */
const only = (environment, name) =>
  kptPackage(
    'apps/old',
    {
      'map.yaml': configMap(name).replace(`name: ${name}`, '$& # kpt-set: ${name}'),
      'setters.preview.yaml': setters({ name: `${name}-\${instance}` }),
    },
    { values: { name }, annotations: { 'nx-kpt.dev/environments': environment } },
  );

describeWithCluster('the generated workflows', (cluster) => {
  const buildLog = join(temporaryFolder(), 'builds');
  const builds = () => readFileSync(buildLog, 'utf8').split('\n').filter(Boolean);
  const imageOf = async (name) => (await cluster.get(`configmap/${name}`))?.data.image;
  const succeeds = async (job) => {
    const result = await job;
    if (result.failed) throw new Error(result.output);
    return result;
  };
  const fails = async (job, text) =>
    expect(await job).toMatchObject({ failed: true, output: expect.stringContaining(text) });
  let origin;
  let runner;

  beforeAll(async () => {
    writeFileSync(buildLog, '');
    const environments = { staging: {}, preview: { instances: true } };
    origin = new TestWorkspace({
      'nx.json': {
        plugins: [{ plugin: 'nx-kpt', options: { environments } }],
        targetDefaults: { apply: { options: { timeout: '2s' } } },
        analytics: false,
      },
      'svc/version.txt': 'one\n',
      'svc/project.json': {
        targets: {
          build: {
            command: `mkdir -p dist && tee -a ${buildLog} < svc/version.txt > dist/svc.txt`,
            outputs: ['{workspaceRoot}/dist/svc.txt'],
          },
        },
      },
      ...kptPackage(
        'apps/svc',
        { 'map.yaml': MAP, 'setters.preview.yaml': setters({ name: 'svc-${instance}' }) },
        {
          values: { name: 'svc', image: 'none' },
          annotations: { 'nx-kpt.dev/from-target': 'image=svc:build#dist/svc.txt' },
        },
      ),
      ...only('staging', 'old'),
    });
    await origin.nx('generate nx-kpt:ci-workflow');
    await origin.nx('generate nx-kpt:ci-workflow --ci=gitlab');
    runner = new Runner(origin.commit('first'), cluster);
    await succeeds(runner.github('deploy-staging'));
  }, JOBS_TIMEOUT);

  test(
    'a failed release fails again when it is retried, and its revert is deployed',
    async () => {
      expect(await imageOf('svc')).toBe('one');
      origin.write({ 'svc/version.txt': 'broken\n', 'apps/svc/stuck.yaml': STUCK }).commit();
      await fails(runner.github('deploy-staging'), 'Deployment default/stuck');
      expect(await imageOf('svc')).toBe('broken');
      await fails(runner.github('deploy-staging'), 'Deployment default/stuck');

      origin.git('revert', '--no-edit', 'HEAD');
      expect(origin.git('diff', 'first')).toBe('');
      await succeeds(runner.github('deploy-staging'));
      expect(await imageOf('svc')).toBe('one');
      expect(await cluster.has('deployment/stuck')).toBe(false);
    },
    JOBS_TIMEOUT,
  );

  test(
    'an unchanged service is not built, orphans are reported, and an older commit is refused',
    async () => {
      origin.write({ 'svc/version.txt': 'late\n' }).commit('late');
      origin.write({ 'svc/version.txt': 'one\n', ...only('preview', 'other') }).commit();
      const before = builds();
      const { output } = await succeeds(
        runner.gitlab('deploy-staging', { variables: cluster.env }),
      );
      expect(builds()).toEqual(before);
      expect(output).toMatch(/apps-old.*:\n.*ConfigMap default\/old/);

      await fails(runner.github('deploy-staging', { commit: 'late' }), '[commit-older]');
      expect(await imageOf('svc')).toBe('one');
    },
    JOBS_TIMEOUT,
  );

  test(
    'a pull request is reviewed with no cluster, and has a preview until it is closed',
    async () => {
      origin.git('checkout', '--quiet', '-b', 'feature');
      origin.write({ 'svc/version.txt': 'two\n', 'apps/svc/map.yaml': `${MAP}  new: field\n` });
      origin.commit();
      const context = { 'github.base_ref': 'main', 'github.event.number': '7' };
      const pullRequest = { commit: 'feature', context };
      const variables = {
        CI_MERGE_REQUEST_IID: '8',
        CI_MERGE_REQUEST_DIFF_BASE_SHA: origin.git('rev-parse', 'main'),
        PREVIEW_KUBECONFIG: cluster.env.KUBECONFIG,
      };
      const mergeRequest = { commit: 'feature', variables };

      const { summary } = await succeeds(runner.github('review', pullRequest));
      expect(summary).toContain('+ data.new: field');
      const { output } = await succeeds(runner.gitlab('review', mergeRequest));
      expect(output).toContain('+ data.new: field');

      const images = () => Promise.all(['svc', 'svc-pr-7', 'svc-mr-8'].map(imageOf));
      await succeeds(runner.github('deploy-preview', pullRequest));
      await succeeds(runner.gitlab('deploy-preview', mergeRequest));
      expect(await images()).toEqual(['one', 'two', 'two']);
      await succeeds(runner.github('destroy-preview', pullRequest));
      expect(await images()).toEqual(['one', undefined, 'two']);
      await succeeds(runner.gitlab('destroy-preview', mergeRequest));
      expect(await images()).toEqual(['one', undefined, undefined]);
    },
    JOBS_TIMEOUT,
  );
});
