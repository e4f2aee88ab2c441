import { type Resource, describeObject } from '../../kubernetes/object.ts';
import { groupBy, unique } from '../../support/collections.ts';
import { type Diagnostic, diagnostic } from '../../support/diagnostic.ts';
import {
  type FieldPath,
  type Value,
  entriesOf,
  formatPath,
  isCollection,
  valueAt,
} from '../../yaml/value.ts';

/** Warns of the fields that differ between two renders of one input. It shows no values. */
export function unstableFields(
  first: readonly Resource[],
  second: readonly Resource[],
): Diagnostic[] {
  const counterparts = groupBy(second, ({ object }) => describeObject(object));
  return first.flatMap((resource) => {
    const name = describeObject(resource.object);
    const other = counterparts.get(name)?.shift();
    const paths = other ? differences(resource.object, other.object) : [['metadata', 'name']];
    if (paths.length === 0) return [];
    const message = `${name} renders differently each time, in ${paths.map(formatPath).join(', ')}. Each apply of a new render would change it.`;
    return diagnostic('warning', 'chart-not-repeatable', message, {
      at: resource,
      remedy: "Give it a fixed value in the chart's values, or have the chart use your own Secret.",
    });
  });
}

function differences(left: Value | undefined, right: Value | undefined): FieldPath[] {
  if (!isCollection(left) || !isCollection(right)) return left === right ? [] : [[]];
  const keys = unique([...entriesOf(left), ...entriesOf(right)].map(([key]) => key));
  return keys.flatMap((key) =>
    differences(valueAt(left, key), valueAt(right, key)).map((path) => [key, ...path]),
  );
}
