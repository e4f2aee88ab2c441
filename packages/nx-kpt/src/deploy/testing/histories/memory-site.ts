import { identityOf } from '../../../kubernetes/object.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import { FakeCluster } from '../fake-cluster.ts';
import { Controller } from './controller.ts';
import { COMMANDS } from './memory-commands.ts';
import { provenanceOf, workspaceAt } from './memory-workspace.ts';
import { JOB_TTL, PREVIEW } from './objects.ts';
import { pastOf } from './repositories.ts';

const OPTIONS = {
  timeout: 0,
  progress: () => undefined,
  wait: true,
  prune: true,
  allowEmpty: true,
  lockHolder: 'test',
  history: 5,
};

/** Where a history is played with no server and no git. */
export class MemorySite {
  #cluster = new FakeCluster();
  #commits = new Map();
  controller = new Controller(apiOf(this.#cluster));
  /** How many requests have been made to fail. */
  faults = 0;

  objects = async () => [...this.#cluster.objects.values()];

  async run(step, commit) {
    const cluster = this.#cluster;
    for (const it of pastOf(commit)) this.#commits.set(it.id, it);
    cluster.clockOffset += 2 * JOB_TTL * 1000;
    cluster.context.namespace = step.contextNamespace ?? 'default';
    cluster.onRequest = this.#networkFor(step);
    const scope =
      step.scope === PREVIEW
        ? { environment: 'preview', instance: PREVIEW }
        : { environment: step.scope };
    const workspace = workspaceAt(commit, this.#commits, cluster, step, scope);
    const outcomes = await COMMANDS[step.type](
      { ...workspace, provenance: provenanceOf(commit) },
      { ...OPTIONS, ...step },
    ).catch((failure) => [{ failure }]);

    const failures = outcomes.flatMap(({ failure }) => failure ?? []);
    for (const failure of failures) if (!(failure instanceof DiagnosticError)) throw failure;
    return {
      succeeded: failures.length === 0,
      output: failures.map(({ reason }) => reason).join(' '),
    };
  }

  /** Nothing of a killed run reaches the cluster any more. */
  #networkFor({ killedAfter = Infinity, lostAnswer }) {
    let [requests, writes] = [0, 0];
    const fail = (reason) => {
      this.faults++;
      throw new DiagnosticError('interrupted', reason);
    };
    return async ({ kind, isWrite }, answer) => {
      if (requests++ >= killedAfter) fail('killed');
      const answered = answer();
      if (isWrite && ['Job', 'PersistentVolumeClaim'].includes(kind))
        await this.controller.reconcile();
      if (isWrite && writes++ === lostAnswer) fail('no answer');
      return answered;
    };
  }
}

function apiOf(cluster) {
  const send = (object, method, body, headers?) =>
    cluster.answer(identityOf(object), {
      method,
      headers,
      query: { fieldManager: 'operator' },
      body: JSON.stringify(body),
    });
  return {
    list: (...kinds) => [...cluster.objects.values()].filter(({ kind }) => kinds.includes(kind)),
    create: (object) => send(object, 'POST', object),
    patch: (object, fields) =>
      send(object, 'PATCH', fields, { 'content-type': 'application/merge-patch+json' }),
    delete: (object) => send(object, 'DELETE', {}),
  };
}
