import {
  ENVIRONMENTS,
  OBJECTS,
  PREVIEW,
  isKept,
  isModelled,
  nameIn,
  needsConsent,
  scopeOf,
} from './objects.ts';
import { pastOf } from './repositories.ts';
import { RollbackOracle } from './rollbacks.ts';
import { Violation } from './violation.ts';

// The rules that a run must keep. They are judged by the commits and by what the cluster held before
// and after the run, and share no code with the product.

const OWNER = 'config.k8s.io/owning-inventory';

const nameOf = (live) => live.metadata.labels.object;
const ownerOf = (live) => live.metadata.annotations?.[OWNER];
const idOf = ({ metadata }) => metadata.labels['cli-utils.sigs.k8s.io/inventory-id'];
const contentOf = ({ metadata, data }) =>
  JSON.stringify([metadata.labels, metadata.annotations, data]);
const prunes = ({ type }) => type === 'apply' || type === 'orphans';

function inventoriesOf(objects, scope) {
  return objects.filter(({ kind, metadata: { annotations } }) => {
    if (kind !== 'ResourceGroup') return false;
    return (annotations['nx-kpt.dev/instance'] ?? annotations['nx-kpt.dev/environment']) === scope;
  });
}

/** The objects that the inventories of a scope list, each with its namespace and name. */
export const listedBy = (objects, scope) =>
  inventoriesOf(objects, scope).flatMap(({ spec }) => spec.resources ?? []);

const namesListedBy = (objects, scope) => listedBy(objects, scope).map(({ name }) => name);

const otherEnvironments = ({ scope }) => ENVIRONMENTS.filter((it) => it !== scope);

/** A run may not delete an object… */
const DELETIONS = {
  'that is declared'(live, { type, commit, folders }) {
    const declared = commit.objects.get(nameOf(live));
    if (!declared || type === 'close') return false;
    if (!prunes({ type })) return !folders.includes(declared.folder);
    const hasFailed = live.status?.conditions?.some((it) => it.type === 'Failed');
    return live.kind !== 'Job' || (declared.value === live.metadata.labels.value && !hasFailed);
  },
  'that the checkout has not seen removed'(live, run, { applied }) {
    const seen = pastOf(run.commit).flatMap((it) => it.objects.get(nameOf(live))?.since ?? []);
    const since = applied.get(`${run.scope} ${nameOf(live)}`) ?? seen;
    const isReplaced = run.commit.objects.has(nameOf(live));
    return prunes(run) && !run.forcePrune && !isReplaced && !since.some((it) => seen.includes(it));
  },
  'of a package that is not checked out whole'(live, { type, scope, commit, hidden, before }) {
    const folder = commit.objects.get(hidden)?.folder;
    const owner = inventoriesOf(before, scope).find((it) => idOf(it) === ownerOf(live));
    const project = owner?.metadata.annotations['nx-kpt.dev/project'].replace('apps-', '');
    return type === 'apply' && folder && project === folder && live.kind !== 'Job';
  },
  'that another environment lists': (live, run) =>
    otherEnvironments(run).some((it) => namesListedBy(run.before, it).includes(live.metadata.name)),
  'that has a keep mark': isKept,
  'that holds data, without consent': (live, { type, pruneProtected }) =>
    needsConsent(live) && !pruneProtected && type !== 'destroy' && type !== 'close',
  'that a Pod uses': (live, { type, before }) =>
    type !== 'destroy' &&
    before.some(({ kind, metadata }) => kind === 'Pod' && metadata.name === live.metadata.name),
  'that a declared object needs': (live, run) =>
    prunes(run) &&
    [...run.commit.objects.keys()].some(
      (name) => name !== run.hidden && OBJECTS[name].needs === nameOf(live),
    ),
};

/** A run may not create, change or delete an object… */
const WRITES = {
  'of another scope': (live, { scope }) => (scopeOf(live) ?? scope) !== scope,
  'that lacks the name of the preview': (live, { scope }) =>
    scope === PREVIEW && scopeOf(live) !== PREVIEW,
  'of another repository': (live, { commit }, { writers }) =>
    ownerOf(live) && (writers.get(live.metadata.uid) ?? commit.repository) !== commit.repository,
};

/** Judges each run of one history. */
export class Oracle {
  /** By UID, the repository that last wrote an object. */
  writers = new Map();
  /** By scope and name, the `since` of each declaration that may be the last one applied. */
  applied = new Map();
  /** The Jobs that have succeeded, and must not do so again. */
  done = new Set();
  #rollbacks = new RollbackOracle();

  /** `run` is a step, with its `commit`, the objects `before` and `after`, and how it ended. */
  judge(run) {
    const [before, after] = [run.before, run.after].map(
      (objects) => new Map(objects.filter(isModelled).map((it) => [it.metadata.uid, it])),
    );
    const deleted = [...before.values()].filter(({ metadata }) => !after.has(metadata.uid));
    const written = [...after].flatMap(([uid, live]) =>
      before.has(uid) && contentOf(before.get(uid)) === contentOf(live)
        ? []
        : (before.get(uid) ?? live),
    );
    this.#forbid('deleted', deleted, DELETIONS, run);
    this.#forbid('wrote', [...deleted, ...written], WRITES, run);
    this.#judgeInventories(run);
    this.#judgeJobs(run);
    const isNew = ({ metadata: { uid, labels } }) =>
      before.get(uid)?.metadata.labels.value !== labels.value;
    this.#rollbacks.judge(run, [...after.values()].filter(isNew));
    for (const { metadata } of written) this.writers.set(metadata.uid, run.commit.repository);
    this.#noteApplied(run);
  }

  #forbid(verb, objects, rules, run) {
    for (const live of objects)
      for (const [rule, isBroken] of Object.entries(rules))
        if (isBroken(live, run, this))
          throw new Violation(`${run.type} ${verb} an object ${rule}: ${live.metadata.name}`);
  }

  #judgeInventories(run) {
    for (const environment of otherEnvironments(run)) {
      const listed = namesListedBy(run.after, environment);
      const lost = namesListedBy(run.before, environment).find((it) => !listed.includes(it));
      if (lost) throw new Violation(`${run.type} took ${lost} from ${environment}'s inventory`);
    }
    const previews = inventoriesOf(run.after, PREVIEW).map(idOf);
    const inherited = run.after.find(
      (it) => previews.includes(ownerOf(it)) && scopeOf(it) !== PREVIEW,
    );
    if (inherited) throw new Violation(`the preview inherited ${inherited.metadata.name}`);
  }

  #judgeJobs({ type, scope, commit, folders, hidden, successes, succeeded }) {
    for (const job of successes) {
      if (this.done.has(job)) throw new Violation(`${type} ran a Job that had succeeded: ${job}`);
      this.done.add(job);
    }
    const { folder, value } = commit.objects.get('job') ?? {};
    const isDue = type === 'apply' && folders.includes(folder) && hidden !== 'job';
    if (isDue && succeeded && !this.done.has(`${nameIn('job', scope)} ${value}`))
      throw new Violation('apply succeeded, and its Job has not');
  }

  #noteApplied({ type, scope, commit, folders, hidden, succeeded }) {
    if (type === 'rollback') this.applied.clear();
    for (const [name, { folder, since }] of type === 'apply' ? commit.objects : []) {
      if (!folders.includes(folder) || name === hidden) continue;
      const key = `${scope} ${name}`;
      if (succeeded) this.applied.set(key, [since]);
      else this.applied.get(key)?.push(since);
    }
  }
}
