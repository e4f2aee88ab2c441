import { hash } from 'node:crypto';
import type { KubeObject } from '../../kubernetes/object.ts';
import { type Manifest, bodyOf } from '../desired/manifests.ts';
import { DIGEST_LENGTH } from '../inventory/inventory.ts';
import { contentOf, withoutOwner } from '../model/live.ts';

/** Equal only if both the manifest and the object are as they were: then applying is a no-op. */
export function appliedDigest({ object }: Manifest, live: KubeObject): string {
  return digestOf(bodyOf(object) + JSON.stringify(contentOf(live)));
}

/**
 * Equal for two environments that declare the same content for one object. The UID keeps a reader
 * of the inventory from testing guesses at a secret.
 */
export function sharedDigest({ object }: Manifest, live: KubeObject): string {
  return digestOf(JSON.stringify([withoutOwner(object), live.metadata.uid]));
}

/**
 * Stands for one field of the object with that key, whatever its value. An edit by hand takes a
 * field from our field manager, and this is then the only sign that it came from the manifest.
 */
export function fieldDigest(objectKey: string, path: readonly string[]): string {
  return digestOf([objectKey, ...path].join('\n'));
}

function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, DIGEST_LENGTH);
}
