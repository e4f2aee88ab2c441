import { Controller } from '../../packages/nx-kpt/src/deploy/testing/histories/controller.ts';
import {
  ENVIRONMENTS,
  PREVIEW,
  manifestOf,
} from '../../packages/nx-kpt/src/deploy/testing/histories/objects.ts';
import { kptPackage, manifest } from '../../testing/fixtures.ts';
import { Deployment } from './deployment.ts';
import { Gateway } from './gateway.ts';
import { ObjectApi } from './object-api.ts';

const SETTINGS = {
  environments: { staging: {}, prod: {}, preview: { instances: true } },
  history: 5,
};
const KINDS = ['ConfigMap', 'Secret', 'PersistentVolumeClaim', 'Pod', 'Job', 'Database'];

/** The flags of a step that each target takes. */
const FLAGS = {
  apply: ['pruneProtected', 'forcePrune', 'reapply', 'unknownJobs', 'allowEmpty'],
  rollback: ['pruneProtected', 'allowEmpty'],
  orphans: ['pruneProtected', 'forcePrune', 'delete'],
  destroy: ['confirm'],
};

/** Where a history is played with real git and a real API server, in a namespace of its own. */
export class HistorySite {
  /** By the name of the repository. */
  workspaces = new Map();
  /** Git's id for each commit of the model. */
  #ids = new Map();
  #api;
  #gateway;
  #namespace;
  #execute;

  /** `execute` runs a target in a workspace, and gives whether it `succeeded`, and its `output`. */
  static with(cluster, namespace, execute, body) {
    return Gateway.before(cluster, async (gateway) => {
      await cluster.kubectl(`create namespace ${namespace}`);
      await cluster.kubectl(`create serviceaccount default -n ${namespace}`);
      await body(new HistorySite(new ObjectApi(cluster, namespace), gateway, namespace, execute));
    });
  }

  constructor(api, gateway, namespace, execute) {
    [this.#api, this.#gateway, this.#namespace, this.#execute] = [api, gateway, namespace, execute];
    this.controller = new Controller(api);
  }

  async objects() {
    const inventories = await this.#api.inventoriesOf(this.#namespace);
    return [...(await this.#api.list(...KINDS)), ...inventories];
  }

  async run(step, commit) {
    const { type, scope, folders, hidden, killedAfter = Infinity } = step;
    const workspace = this.#checkOut(commit);
    if (hidden) workspace.git('sparse-checkout', 'set', '--no-cone', '/*', `!${hidden}.yaml`);
    let requests = 0;
    this.#gateway.intercept = async (line) => {
      if (/\/(namespaces|resourcegroups)/.test(line)) requests++;
      if (requests > killedAfter) return { code: 400, message: 'killed' };
      if (/^GET .*\/(jobs|persistentvolumeclaims|databases)/.test(line))
        await this.controller.reconcile();
      return undefined;
    };

    const given = { ...step, allowEmpty: true, delete: true, confirm: true };
    const result =
      type === 'close'
        ? await close(workspace)
        : await this.#execute(workspace, type, {
            projects: folders.map((it) => `apps-${it}`),
            ...(scope === PREVIEW
              ? { environment: 'preview', instance: PREVIEW }
              : { environment: scope }),
            ...Object.fromEntries(
              FLAGS[type].flatMap((it) => (given[it] ? [[it, given[it]]] : [])),
            ),
            timeout: 10,
          });
    if (hidden) workspace.git('sparse-checkout', 'disable');
    if (requests > killedAfter) await this.#api.expireLocks();
    return result;
  }

  /** Gives the commit's repository, checked out at it. The commit is made when it is first needed. */
  #checkOut(commit) {
    const { id, parent, repository } = commit;
    if (this.#ids.has(id)) {
      const workspace = this.workspaces.get(repository);
      workspace.git('checkout', '--quiet', '--detach', this.#ids.get(id));
      return workspace;
    }
    const workspace = parent
      ? this.#checkOut(parent).write({ apps: null })
      : new Deployment(this.#gateway, { 'package.json': { name: this.#namespace } }, SETTINGS);
    workspace.write({ ...filesOf(commit, this.#namespace), 'README.md': id }).commit();
    this.workspaces.set(repository, workspace);
    this.#ids.set(id, workspace.git('rev-parse', 'HEAD'));
    return workspace;
  }
}

async function close(workspace) {
  const flags = `-c preview --destroy --instance=${PREVIEW} --confirm`;
  const { failed, all } = await workspace.cli(`instances ${flags}`);
  return { succeeded: !failed, output: all };
}

/** A commit as packages. The objects that are not shared get their names from a setter. */
function filesOf({ folders, objects }, namespace) {
  const files = {};
  for (const folder of folders) {
    const overlays = [...ENVIRONMENTS.map((it) => [it, it]), ['preview', '${instance}']].map(
      ([environment, scope]) => [`setters.${environment}.yaml`, `scope: ${scope}\n`],
    );
    const values = { scope: 'none' };
    Object.assign(files, kptPackage(`apps/${folder}`, Object.fromEntries(overlays), { values }));
  }
  for (const [name, declared] of objects)
    files[`apps/${declared.folder}/${name}.yaml`] = manifest(
      manifestOf(name, declared, 'none', namespace),
    ).replace(/(\S+)-none$/gm, '$& # kpt-set: $1-${scope}');
  return files;
}
