export const ENVIRONMENTS = ['staging', 'prod'];
/** The one instance of the environment `preview`. It has the namespace of the real ones. */
export const PREVIEW = 'pr-1';

export const KEEP_MARKS = {
  kpt: { 'cli-utils.sigs.k8s.io/on-remove': 'keep' },
  helm: { 'helm.sh/resource-policy': 'keep' },
  argo: { 'argocd.argoproj.io/sync-options': 'Prune=false' },
  flux: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' },
  kapp: { 'kapp.k14s.io/delete-strategy': 'orphan' },
};
const MARKS = { ...KEEP_MARKS, allow: { 'nx-kpt.dev/prune': 'allow' } };

export const JOB_TTL = 30;

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap', data: { key: 'value' } };
const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const POD = { restartPolicy: 'Never', containers: [{ name: 'main', image: 'none' }] };

/** What a repository can declare. All scopes have the same `shared` objects, and their own of the others. */
export const OBJECTS = {
  ash: { shared: true },
  elm: { shared: true },
  fir: {},
  oak: {},
  yew: {},
  ivy: { needs: 'fir' },
  /** It leaves its namespace to the kubeconfig. */
  moss: { isUnplaced: true },
  home: { isUnplaced: true, body: { apiVersion: 'v1', kind: 'Namespace' } },
  bed: { needs: 'home' },
  key: { body: { apiVersion: 'v1', kind: 'Secret', data: { declared: btoa('in the manifest') } } },
  db: { body: { apiVersion: 'example.com/v1', kind: 'Database', spec: { size: 1 } } },
  disk: { shared: true, body: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', spec: CLAIM } },
  job: {
    annotations: { 'nx-kpt.dev/wait': 'complete' },
    body: {
      apiVersion: 'batch/v1',
      kind: 'Job',
      spec: { ttlSecondsAfterFinished: JOB_TTL, template: { spec: POD } },
    },
  },
};

export const nameIn = (name, scope) => (OBJECTS[name].shared ? name : `${name}-${scope}`);

/** Labels say which object it is, and which version of it. */
export function manifestOf(name, { value, mark }, scope, namespace) {
  const { body = CONFIG_MAP, needs, isUnplaced, annotations } = OBJECTS[name];
  const dependency = needs === 'fir' && {
    'config.kubernetes.io/depends-on': `/namespaces/${namespace}/ConfigMap/${nameIn(needs, scope)}`,
  };
  const metadata = {
    name: nameIn(name, scope),
    ...(!isUnplaced && { namespace: needs === 'home' ? nameIn(needs, scope) : namespace }),
    labels: { object: name, value },
    annotations: { ...annotations, ...dependency, ...MARKS[mark] },
  };
  return { ...structuredClone(body), metadata };
}

/** Of a live object. A shared one has no scope. */
export const scopeOf = ({ metadata }) => /-(.*)/.exec(metadata.name)?.[1];

export const isModelled = ({ metadata }) => metadata.labels?.object !== undefined;

const carries = ({ metadata }, mark) =>
  Object.entries(mark).every(([key, value]) => metadata.annotations?.[key] === value);

export const isKept = (live) => Object.values(KEEP_MARKS).some((mark) => carries(live, mark));

/** Whether it holds what no manifest can bring back, and its manifest does not give that up. */
export const needsConsent = (live) =>
  !carries(live, MARKS.allow) &&
  (['Namespace', 'PersistentVolumeClaim'].includes(live.kind) ||
    live.data?.token !== undefined ||
    live.metadata.finalizers !== undefined);
