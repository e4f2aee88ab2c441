import { CHARTS_URL } from './charts.ts';

const OPTIONS = {
  environments: { prod: { context: 'local' }, preview: { context: 'local', instances: true } },
  history: 5,
};

const kptfile = (name: string, pipeline = ''): string => `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: ${name}
${pipeline}`;

const step = (image: string, configPath: string): string => `pipeline:
  mutators:
    - image: gcr.io/kpt-fn/${image}
      configPath: ${configPath}
`;

export const configMap = (name: string, value: string, annotations = ''): string => `apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name}
  annotations: {${annotations}}
data:
  value: ${value}
`;

export const secret = (password: string): string => `apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  password: ${password}
`;

const job = (name: string, annotations: string): string => `apiVersion: batch/v1
kind: Job
metadata:
  name: ${name}
  annotations: {${annotations}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: main, image: "example.invalid/${name}:1" }]
`;

const LOCAL = 'config.kubernetes.io/local-config: "true"';

const HELM = `apiVersion: fn.kpt.dev/v1alpha1
kind: RenderHelmChart
metadata:
  name: chart
  annotations: {${LOCAL}}
helmGlobals: { chartHome: charts }
helmCharts:
  - chartArgs: { name: metrics, repo: "${CHARTS_URL}", version: ^1.0.0 }
    templateOptions: { releaseName: metrics, namespace: default }
`;

/** One hook is deleted once it has succeeded, and the other stays. */
export const chartFiles = (version: string): Record<string, string> => ({
  'metrics/Chart.yaml': `apiVersion: v2\nname: metrics\nversion: ${version}\n`,
  'metrics/templates/settings.yaml': configMap('metrics', 'v{{ .Chart.Version }}'),
  'metrics/templates/before.yaml': job(
    'before',
    'helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded',
  ),
  'metrics/templates/after.yaml': job('after', 'helm.sh/hook: "post-install,post-upgrade"'),
});

/** The first commit, less the encrypted Secret. */
export const SHOP_FILES = {
  'package.json': '{ "name": "shop" }',
  'nx.json': JSON.stringify({
    plugins: [{ plugin: 'nx-kpt', options: OPTIONS }],
    analytics: false,
  }),
  '.gitignore': 'node_modules\ndist\n.nx\ncharts\n',
  'apps/cart/Kptfile': kptfile('cart'),
  'apps/cart/settings.yaml': configMap('cart', 'first'),
  'apps/cart/extra.yaml': configMap('only-first', 'extra'),
  'apps/cart/migrate.yaml': job('migrate', 'nx-kpt.dev/wait: complete'),
  'apps/metrics/Kptfile': kptfile('metrics', step('render-helm-chart:v0.2.2', 'helm.yaml')),
  'apps/metrics/helm.yaml': HELM,
  'apps/site/Kptfile': kptfile('site', step('apply-setters:v0.2.0', 'setters.yaml')),
  'apps/site/setters.yaml': configMap('setters', 'site', LOCAL),
  'apps/site/setters.preview.yaml': configMap('setters', 'site-${instance}', LOCAL),
  'apps/site/site.yaml': configMap('site # kpt-set: ${value}', 'page'),
};
