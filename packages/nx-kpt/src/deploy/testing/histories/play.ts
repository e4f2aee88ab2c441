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
import { Oracle, listedBy } from './oracle.ts';
import { Repositories, pastOf } from './repositories.ts';
import { Violation } from './violation.ts';

const EDITS = ['put', 'remove', 'move', 'rename', 'branch'];
const CONTROLLER_STEPS = ['fill', 'expire'];

/**
 * Plays a history, and then has main converge. It throws a `Violation` for the first broken rule.
 * A `site` has a `controller`, gives the cluster's `objects()`, and can `run` a command at a commit.
 */
export async function play({ names, steps }, site) {
  const player = new Player(names, site);
  try {
    for (const step of steps) await player.take(step);
    await player.converge();
  } catch (error) {
    if (error instanceof Violation) error.message += `, after:\n${player.log.join('\n')}`;
    throw error;
  }
}

class Player {
  log = [];
  #runs = [];
  #oracle = new Oracle();
  #repositories;
  #site;

  constructor(names, site) {
    this.#repositories = new Repositories(names);
    this.#site = site;
  }

  async take(step) {
    this.log.push(JSON.stringify(step));
    if (EDITS.includes(step.type)) return this.#repositories[step.type](step);
    if (CONTROLLER_STEPS.includes(step.type)) return this.#site.controller[step.type]();
    return this.#run(step);
  }

  /** The preview stays open until then, so that whatever it holds back shows. */
  async converge() {
    const scopes = ENVIRONMENTS.filter(
      (it) => it === 'prod' || this.#runs.some(({ scope }) => scope === it),
    );
    await this.#clearTheWay();
    const { objects } = this.#repositories.heads.main;
    // What another package's object needed or held goes in the run after that object has gone.
    const rounds = pastOf(this.#repositories.heads.main).some((it) =>
      [...it.objects.keys()].some((name) => OBJECTS[name].needs),
    )
      ? 2
      : 1;
    for (let round = 1; round <= rounds; round++)
      for (const scope of scopes)
        for (const type of ['apply', 'orphans']) {
          const { succeeded } = await this.take({ type, scope, ...(await this.#flagsFor(scope)) });
          if (!succeeded && round === rounds) throw new Violation(`the last ${type} failed`);
        }
    await this.#compareWith(objects, scopes);
    if (this.#runs.some(({ scope }) => scope === PREVIEW))
      await this.take({ type: 'close', scope: PREVIEW });
  }

  async #run(step) {
    const { controller } = this.#site;
    const commit = this.#repositories.heads[step.from ?? 'main'];
    const folders = (step.folders ?? [...commit.folders]).filter((it) => commit.folders.has(it));
    if (folders.length === 0) return undefined;
    const before = await this.#site.objects();
    const known = controller.successes.length;
    controller.jobsFail = step.jobsFail;
    const { succeeded, output } = await this.#site.run({ ...step, folders }, commit);
    await controller.reconcile();
    this.log.push(`  at ${commit.id}, ${succeeded ? 'succeeded' : 'failed'}: ${output}`);

    const [after, successes] = [await this.#site.objects(), controller.successes.slice(known)];
    const run = { ...step, folders, commit, before, after, successes, succeeded };
    this.#runs.push(run);
    this.#oracle.judge(run);
    return run;
  }

  /** Pods end, the other repository leaves, and main declares again what its objects need. */
  async #clearTheWay() {
    await this.#site.controller.stopPods();
    for (const scope of ENVIRONMENTS)
      if (this.#runs.some((it) => it.from === 'other' && it.scope === scope))
        for (const folder of this.#repositories.heads.other.folders)
          await this.take({ type: 'destroy', from: 'other', scope, folders: [folder] });
    const { objects } = this.#repositories.heads.main;
    for (const [name, { folder }] of objects) {
      const { needs } = OBJECTS[name];
      if (needs && !objects.has(needs)) await this.take({ type: 'put', name: needs, folder });
    }
  }

  /** Each flag needs a cause in the history, so an everyday one gets none. */
  async #flagsFor(scope) {
    const { main } = this.#repositories.heads;
    const job = `${nameIn('job', scope)} ${main.objects.get('job')?.value}`;
    const any = (test) => this.#runs.some(test) || undefined;
    const isRemoved = (live) => isModelled(live) && !main.objects.has(live.metadata.labels.object);
    return {
      pruneProtected:
        (await this.#site.objects()).filter(isRemoved).some(needsConsent) || undefined,
      forcePrune: any(({ from, commit }) => from === 'branch' && !pastOf(main).includes(commit)),
      reapply: any(({ type }) => type === 'rollback'),
      unknownJobs:
        main.objects.has('job') &&
        any(({ killedAfter, lostAnswer }) => (killedAfter ?? lostAnswer) !== undefined)
          ? this.#oracle.done.has(job)
            ? 'skip'
            : 'rerun'
          : undefined,
    };
  }

  /** The real environments have what main declares and nothing else, but for what a keep mark left. */
  async #compareWith(declared, scopes) {
    const all = await this.#site.objects();
    const describe = (name, value) => (name.startsWith('job') ? [] : `${name}=${value}`);
    const wanted = scopes.flatMap((scope) =>
      [...declared].flatMap(([name, { value }]) => describe(nameIn(name, scope), value)),
    );
    const isLeft = (live) =>
      !declared.has(live.metadata.labels.object) &&
      all.some((it) => isKept(it) && (it === live || it.metadata.namespace === live.metadata.name));
    const found = all
      .filter(
        (it) => isModelled(it) && scopeOf(it) !== PREVIEW && !isCopy(it.metadata) && !isLeft(it),
      )
      .flatMap(({ metadata }) => describe(metadata.name, metadata.labels.value));
    demandSame('the cluster has', found, [...new Set(wanted)]);
    for (const scope of scopes)
      demandSame(
        `${scope} lists`,
        listedBy(all, scope).flatMap((it) => (isCopy(it) ? [] : it.name)),
        [...declared.keys()].map((name) => nameIn(name, scope)),
      );
  }
}

/** What a run with another default namespace created stays while it is declared. */
const isCopy = ({ namespace }) => namespace === 'elsewhere';

function demandSame(subject, ...lists) {
  const [found, wanted] = lists.map((it) => it.toSorted().join(' '));
  if (found !== wanted) throw new Violation(`in the end ${subject} [${found}], not [${wanted}]`);
}
