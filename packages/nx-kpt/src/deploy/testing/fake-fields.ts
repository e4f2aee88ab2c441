import { overlay, pathsIn, withoutFields } from '../fields/field-set.ts';

/** An object after a server-side apply, which removes the fields that its manager no longer sends. */
export function applied(current = { metadata: {} }, sent, manager) {
  const entries = current.metadata.managedFields ?? [];
  const own = entries.find((it) => it.manager === manager);
  const entry = entryOf(sent, manager, 'Apply');
  const managedFields = own ? entries.map((it) => (it === own ? entry : it)) : [...entries, entry];
  const content = overlay(withoutFields(current, pathsIn(own?.fieldsV1)), sent);
  return overlay(content, { metadata: { managedFields } });
}

/** An object after a merge patch. Only the fields of others than the applier are tracked. */
export function updated(current, sent, manager) {
  const content = overlay(current, sent);
  const entries = content.metadata.managedFields ?? [];
  if (entries.some((it) => it.manager === manager)) return content;
  const managedFields = [...entries, entryOf(sent, manager, 'Update')];
  return overlay(content, { metadata: { managedFields } });
}

function entryOf({ apiVersion, metadata = {}, data, spec }, manager, operation) {
  const { labels, annotations } = metadata;
  const fieldsV1 = fieldsIn({ metadata: { labels, annotations }, data, spec });
  return { apiVersion, manager, operation, fieldsV1 };
}

function fieldsIn(value) {
  if (typeof value !== 'object' || Array.isArray(value)) return {};
  const present = Object.entries(value ?? {}).filter(([, it]) => it !== undefined);
  return Object.fromEntries(present.map(([key, it]) => [`f:${key}`, fieldsIn(it)]));
}
