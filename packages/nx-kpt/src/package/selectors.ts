import type { KubeObject } from '../kubernetes/object.ts';
import { textsOf } from '../yaml/trivia.ts';
import { type Mapping, mappingAt } from '../yaml/value.ts';
import type { Step } from './kptfile.ts';

/** Whether a function gets to see an object. An empty selector takes all; an empty exclusion none. */
export function selects({ selectors, exclude }: Step, object: KubeObject): boolean {
  const holds = (selector: Mapping): boolean[] => conditions(selector, object);
  const isSelected =
    selectors.length === 0 || selectors.map(holds).some((all) => all.every(Boolean));
  return isSelected && !exclude.map(holds).some((all) => all.length > 0 && all.every(Boolean));
}

function conditions(selector: Mapping, { apiVersion, kind, metadata }: KubeObject): boolean[] {
  const wanted = textsOf(selector);
  const { name, namespace } = metadata;
  const fields = Object.entries({ apiVersion, kind, name, namespace })
    .filter(([field]) => wanted[field])
    .map(([field, value]) => wanted[field] === value);
  const pairs = ['labels', 'annotations'].flatMap((field) => {
    const actual = textsOf(mappingAt(metadata, field));
    return Object.entries(textsOf(mappingAt(selector, field))).map(
      ([key, value]) => actual[key] === value,
    );
  });
  return [...fields, ...pairs];
}
