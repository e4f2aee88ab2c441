import { stripVTControlCharacters } from 'node:util';
import type { Cluster } from '../../cluster/cluster.ts';
import { type KubeObject, describeObject, identityOf } from '../../kubernetes/object.ts';
import { DiagnosticError, attemptAsync } from '../../support/diagnostic.ts';
import { mappingsAt, stringAt, valueAt } from '../../yaml/value.ts';

const LINES = 20;

/** The end of the newest Pod's log: of the container that failed, or else of its first. */
export async function endOfLog(cluster: Cluster, pods: readonly KubeObject[]): Promise<string[]> {
  const createdAt = (it: KubeObject): string => stringAt(it, 'metadata', 'creationTimestamp') ?? '';
  const pod = pods
    .toSorted((left, right) => createdAt(left).localeCompare(createdAt(right)))
    .at(-1);
  if (!pod) return [];
  const failed = ['initContainerStatuses', 'containerStatuses']
    .flatMap((field) => mappingsAt(pod, 'status', field))
    .find((it) => ['state', 'lastState'].some((key) => valueAt(it, key, 'terminated', 'exitCode')));
  const container = stringAt(failed ?? valueAt(pod, 'spec', 'containers', 0), 'name') ?? '';

  const subject = `the log of ${describeObject(pod)}, container ${container}`;
  const log = await attemptAsync(() => cluster.log(identityOf(pod), container, LINES));
  if (log instanceof DiagnosticError) return [`cannot read ${subject}: ${log.reason}`];
  if (log.trim() === '') return [];
  const lines = stripVTControlCharacters(log)
    .trimEnd()
    .split(/\r?\n|\r/);
  return [`the end of ${subject}:`, ...lines.slice(-LINES).map((line) => `| ${line}`)];
}
