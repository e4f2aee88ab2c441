import { semver } from '../support/library.ts';

/** Whether a step's `tag` is a semver range. `v0.1` is not: the registry has a tag of that name. */
export function isVersionRange(tag: string): boolean {
  return /[\s<>=~^*|,]|\.x$/i.test(tag) && semver().validRange(tag.replaceAll(',', ' ')) !== null;
}

/** The newest of `tags` in a range. As in kpt, a comma joins two conditions. */
export function newestInRange(tags: readonly string[], range: string): string | undefined {
  return semver().maxSatisfying(tags, range.replaceAll(',', ' ')) ?? undefined;
}
