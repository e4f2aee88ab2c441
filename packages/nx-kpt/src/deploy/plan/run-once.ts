import { type KubeObject, annotationOf } from '../../kubernetes/object.ts';
import { type Manifest, isRunOnce } from '../desired/manifests.ts';
import { CONTENT_DIGEST } from '../model/lifecycle.ts';
import { ownerOf } from '../model/live.ts';
import type { Observation } from '../observe/observation.ts';
import { readinessOf } from '../readiness/rules.ts';

/** Whether an object is a run-once Job that has completed with this content, and is gone. */
export function hasRunAndGone({ live, completions }: Observation, manifest: Manifest): boolean {
  const { key, lifecycle } = manifest;
  return isRunOnce(manifest) && !live.has(key) && completions.get(key) === lifecycle?.digest;
}

/** Whether a run-once Job exists, but has failed or was created from other content. */
export function mustRunAgain({ live }: Observation, manifest: Manifest): boolean {
  const job = live.get(manifest.key);
  if (!job || !isRunOnce(manifest)) return false;
  // A Job from before the annotation has no digest. The server tells whether it has changed.
  const created = annotationOf(job, CONTENT_DIGEST);
  const hasChanged = created !== undefined && created !== manifest.lifecycle?.digest;
  return hasChanged || readinessOf(job).state === 'failed';
}

/** Such a Job is not written again: if its TTL removed it just before, that would start it anew. */
export function existsAsDeclared({ object, lifecycle }: Manifest, live: KubeObject): boolean {
  return (
    lifecycle?.kind === 'job' &&
    annotationOf(live, CONTENT_DIGEST) === lifecycle.digest &&
    ownerOf(live) === ownerOf(object)
  );
}
