import { hash } from 'node:crypto';
import { DEPLOYED_HOOKS, hookEventsOf } from '../helm/hook-events.ts';
import {
  type KubeObject,
  type Resource,
  annotationOf,
  describeObject,
  groupOf,
} from '../kubernetes/object.ts';
import { hideSecretFields } from '../secrets/hide-fields.ts';
import { DiagnosticError } from '../support/diagnostic.ts';
import { writeYaml } from '../yaml/write.ts';
import { withAnnotation, withoutOwner } from './live.ts';

// Objects that are run and may then disappear: Jobs with `wait: complete`, and Helm's hooks.
// An inventory records the `runDigest` of each one that has completed.

const WAIT = 'nx-kpt.dev/wait';
/** On a live Job, the `runDigest` of the content that it was created from. */
export const RUN_DIGEST = 'nx-kpt.dev/run-digest';

/** Hooks are run only with this. A chart's objects get it by themselves; others have to opt in. */
export const RUN_AS_HOOK = 'nx-kpt.dev/hook';

export function isHook(object: KubeObject): boolean {
  return annotationOf(object, RUN_AS_HOOK) === 'true' && hasHookEvents(object);
}

export function hasHookEvents(object: KubeObject): boolean {
  return hookEventsOf(object).some((event) => DEPLOYED_HOOKS.includes(event));
}

export function isRunOnce(object: KubeObject): boolean {
  return isJob(object) && annotationOf(object, WAIT) === 'complete' && !isHook(object);
}

/** Whether an object is ready only once it has succeeded. */
export function mustComplete(object: KubeObject): boolean {
  return isRunOnce(object) || (isHook(object) && (isJob(object) || object.kind === 'Pod'));
}

/** Secret fields are left out of it, so that it tells nothing about them. */
export function runDigest({
  object,
  unresolved,
}: {
  object: KubeObject;
  unresolved?: KubeObject;
}): string {
  const [, content] = hideSecretFields(
    undefined,
    withAnnotation(withoutOwner(unresolved ?? object), RUN_DIGEST, undefined),
  );
  return hash('sha256', writeYaml(content, { comments: false })).slice(0, 16);
}

/** A misspelt annotation would let a release go ahead of its migration. */
export function invalidWait({ object, file, line }: Resource): DiagnosticError | undefined {
  const value = annotationOf(object, WAIT);
  if (value === undefined || (value === 'complete' && isJob(object))) return undefined;
  return new DiagnosticError('wait-invalid', `${describeObject(object)} has ${WAIT}: ${value}.`, {
    at: { file, line },
    remedy: 'Its only value is "complete", and only a Job can have it.',
  });
}

function isJob({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Job' && groupOf(apiVersion) === 'batch';
}
