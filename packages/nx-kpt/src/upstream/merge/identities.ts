import { type KubeObject, isLocalConfig } from '../../kubernetes/object.ts';
import { type Mapping, type Value, mappingAt } from '../../yaml/value.ts';
import { type Document, isSettersFile } from './documents.ts';
import { fetchedAs } from './kpt-metadata.ts';
import { markerAt } from './list-keys.ts';
import { type KeyOf, type Match, Pairing, matchAll } from './pairing.ts';
import type { Sides } from './sides.ts';

/** Follows each document through the three versions of a package, across renames and moves. */
export function matchDocuments(documents: Sides<readonly Document[]>): Match<Document>[] {
  const pair = (side: readonly Document[]): Pairing<Document> => {
    const pairing = new Pairing(documents.base, side).by(inFile(fetchedName), inFile(ownName));
    // One file may hold several patches of one resource.
    for (const [from, to] of pairing.groups(inFile(ownName)))
      pairing.bySimilarity(from, to, bodyOf);
    return pairing.by(inFile(markedName), inFile(configType), fetchedName, ownName);
  };

  // As in kpt, a resource that upstream renamed is a new one. A local rename is an ordinary edit.
  const local = pair(documents.local).by(inFile(nameAlone));
  for (const [from, to] of local.groups(inFile(({ identity }) => identity?.type))) {
    local.bySimilarity(from, to, bodyOf);
  }
  const identities = [fetchedName, ownName, markedName, configType].map(inFile);
  return matchAll(documents, { local, upstream: pair(documents.upstream) }, identities);
}

function inFile(keyOf: KeyOf<Document>): KeyOf<Document> {
  return (document) => {
    const key = document.identity ? keyOf(document) : '';
    return key === undefined ? undefined : `${document.file}\0${key}`;
  };
}

function ownName({ identity }: Document): string | undefined {
  return identity && `${identity.type} ${identity.namespace}/${identity.name}`;
}

function fetchedName(document: Document): string | undefined {
  const [{ identity }, name] = [document, fetchedAs(document.original)];
  return identity && name !== undefined ? `${identity.type} ${name}` : ownName(document);
}

/** The name with its setters' markers in place of their values. */
function markedName({ identity, value }: Document): string | undefined {
  const metadata = mappingAt(value, 'metadata');
  const part = (key: 'namespace' | 'name'): string | undefined =>
    markerAt(metadata, key) ?? identity?.[key];
  return [identity?.type, part('namespace'), part('name')].join();
}

function nameAlone({ identity }: Document): string | undefined {
  return [identity?.type, identity?.name].join();
}

/** Identifies a function's config by its type, since a step finds it by file and not by name. */
function configType({ identity, value, file }: Document): string | undefined {
  const isConfig = isLocalConfig(value as KubeObject) || isSettersFile(file);
  return isConfig ? identity?.type : undefined;
}

function bodyOf({ value }: Document): Value {
  return { ...(value as Mapping), apiVersion: undefined, kind: undefined, metadata: undefined };
}
