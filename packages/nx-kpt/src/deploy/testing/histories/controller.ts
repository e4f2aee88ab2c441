import { isModelled } from './objects.ts';

const condition = (type) => ({ type, status: 'True' });

/** Stands in for a cluster's controllers and operators. `api` reaches the cluster, and is never killed. */
export class Controller {
  /** The name and version of each Job that has succeeded, in order. */
  successes = [];
  jobsFail = false;
  #pass = Promise.resolve();

  constructor(api) {
    this.api = api;
  }

  /** Ends each Job, binds each claim, and lets go of what is being deleted. One pass runs at a time. */
  reconcile() {
    return (this.#pass = this.#pass.then(() => this.#reconcile()));
  }

  async #reconcile() {
    for (const object of await this.api.list('Job', 'PersistentVolumeClaim', 'Database')) {
      const { kind, metadata, status } = object;
      if (metadata.deletionTimestamp)
        await this.api.patch(object, { metadata: { finalizers: null } });
      else if (kind === 'Job' && !status?.conditions) await this.#end(object);
      else if (kind === 'PersistentVolumeClaim' && status?.phase !== 'Bound')
        await this.api.patch(object, { status: { phase: 'Bound' } });
    }
  }

  /** Puts into objects what no manifest has, and starts a Pod that uses each `fir`. */
  async fill() {
    await this.stopPods();
    for (const object of await this.api.list('Secret', 'Database', 'ConfigMap')) {
      const name = isModelled(object) && object.metadata.labels.object;
      if (name === 'key') await this.api.patch(object, { data: { token: btoa('was generated') } });
      if (name === 'db')
        await this.api.patch(object, { metadata: { finalizers: ['example.com/data'] } });
      if (name === 'fir') await this.api.create(podUsing(object));
    }
  }

  /** Removes each Job by its TTL. Its events have expired too. */
  async expire() {
    for (const job of await this.api.list('Job')) await this.api.delete(job);
  }

  async stopPods() {
    for (const pod of await this.api.list('Pod')) await this.api.delete(pod);
  }

  async #end(job) {
    const startTime = '2026-01-01T00:00:00Z';
    const status = this.jobsFail
      ? { startTime, conditions: ['FailureTarget', 'Failed'].map(condition) }
      : {
          startTime,
          completionTime: startTime,
          conditions: ['SuccessCriteriaMet', 'Complete'].map(condition),
        };
    if (!this.jobsFail) this.successes.push(`${job.metadata.name} ${job.metadata.labels.value}`);
    await this.api.patch(job, { status });
  }
}

function podUsing({ metadata: { name, namespace } }) {
  const spec = {
    containers: [{ name: 'main', image: 'none' }],
    volumes: [{ name: 'config', configMap: { name } }],
  };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec };
}
