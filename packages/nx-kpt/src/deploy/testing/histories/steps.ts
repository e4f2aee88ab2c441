import fc from 'fast-check';
import { ENVIRONMENTS, KEEP_MARKS, PREVIEW } from './objects.ts';

const FOLDERS = ['a', 'b', 'c'];

/**
 * A history is about a few objects, so that its steps meet: the `names` of the first commit, and some
 * that are `added` later. `steps` changes how often each type of step is taken. `from` lists the
 * checkouts that act: main, a branch of it, and another repository. `editors` are those that commit.
 */
export const THEMES = {
  moves: { names: ['ash', 'elm', 'fir'], added: ['oak'], hiddenOneIn: 2 },
  branches: {
    names: ['ash'],
    added: ['fir', 'oak'],
    scopes: ['prod'],
    from: ['main', 'branch'],
    editors: ['main', 'main', 'main', 'branch'],
    steps: { put: 6, branch: 1, rollback: 1 },
  },
  repositories: {
    names: ['ash', 'fir', 'oak'],
    from: ['main', 'other'],
    steps: { orphans: 3, destroy: 2, rollback: 1 },
  },
  previews: {
    names: ['ash', 'disk', 'fir'],
    scopes: ['prod', 'prod', 'staging', PREVIEW, PREVIEW],
    steps: { close: 1, destroy: 1 },
  },
  data: {
    names: ['key', 'db', 'disk'],
    marks: ['allow', 'allow', ...Object.keys(KEEP_MARKS)],
    scopes: ['prod'],
    steps: { put: 5, remove: 5, fill: 2, destroy: 1, rollback: 1 },
  },
  jobs: {
    names: ['job', 'fir'],
    scopes: ['prod'],
    from: ['main', 'main', 'main', 'branch'],
    steps: { remove: 1, expire: 4, rollback: 2, branch: 1 },
  },
  users: { names: ['fir', 'ivy'], scopes: ['prod'], steps: { fill: 3 } },
  contexts: { names: ['moss'], scopes: ['prod'], folders: ['a'] },
  namespaces: { names: ['home', 'bed'], scopes: ['prod'], marks: ['helm'], steps: { destroy: 1 } },
};

const WEIGHTS = { put: 3, remove: 3, move: 2, rename: 1, apply: 1, orphans: 1 };

const sometimes = (arbitrary, oneIn) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const flag = (oneIn) => sometimes(fc.constant(true), oneIn);
const anyOf = (values) => fc.constantFrom(...values);

/** The fields of each type of step. */
function fieldsOf(theme) {
  const {
    names,
    marks,
    from = ['main'],
    scopes = ['prod', 'prod', 'staging'],
    hiddenOneIn = 10,
  } = theme;
  const [name, folder] = [
    anyOf([...names, ...(theme.added ?? [])]),
    anyOf(theme.folders ?? FOLDERS),
  ];
  const edit = { from: anyOf(theme.editors ?? ['main']) };
  const run = {
    from: anyOf(from),
    scope: anyOf(scopes),
    /** The number of requests after which the run is killed. */
    killedAfter: sometimes(fc.nat(24), 4),
    /** The number of a write that is stored, though the run gets an error for it. */
    lostAnswer: sometimes(fc.nat(8), 8),
  };
  const prune = { ...run, pruneProtected: flag(3) };
  /** An object whose file this checkout lacks. */
  const hidden = sometimes(name, hiddenOneIn);
  const folders = fc.shuffledSubarray(FOLDERS, { minLength: 1 });
  return {
    put: { ...edit, name, folder, ...(marks && { mark: anyOf([undefined, ...marks]) }) },
    remove: { ...edit, name },
    move: { ...edit, name, folder },
    rename: { ...edit, folder, to: folder },
    branch: {},
    fill: {},
    expire: {},
    apply: {
      ...prune,
      hidden,
      folders: sometimes(folders, 3),
      reapply: flag(2),
      ...(names.includes('job') && { jobsFail: flag(6) }),
      ...(names.includes('moss') && {
        contextNamespace: sometimes(fc.constant('elsewhere'), 4),
        forcePrune: flag(2),
      }),
    },
    orphans: { ...prune, hidden },
    destroy: { ...run, folders },
    rollback: { ...prune, folders: fc.tuple(folder) },
    close: { ...run, scope: fc.constant(PREVIEW) },
  };
}

/** What a team does to a repository and its one cluster. Most changes are applied straight away. */
export function histories(theme, maxChanges, minChanges = 0) {
  const fields = fieldsOf(theme);
  const stepOf = (type) =>
    fc
      .record({ type: fc.constant(type), ...fields[type] })
      .map((step) => JSON.parse(JSON.stringify(step)));
  const changes = Object.entries({ ...WEIGHTS, ...theme.steps }).map(([type, weight]) => ({
    weight,
    arbitrary: stepOf(type),
  }));
  const then = fc.oneof(fc.constant([]), { weight: 2, arbitrary: fc.tuple(stepOf('apply')) });
  const rounds = fc.array(fc.tuple(fc.oneof(...changes), then), {
    minLength: minChanges,
    maxLength: maxChanges,
    size: 'max',
  });
  const start = fc.constantFrom([], ['prod'], ['prod'], theme.scopes ? ['prod'] : ENVIRONMENTS);
  return fc.noBias(fc.tuple(start, rounds)).map(([scopes, rest]) => ({
    names: theme.names,
    steps: [...scopes.map((scope) => ({ type: 'apply', scope })), ...rest.flat(2)],
  }));
}
