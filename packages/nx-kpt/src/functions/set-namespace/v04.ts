import {
  type KubeObject,
  annotationOf,
  identityKey,
  identityOf,
  isNamespace,
} from '../../kubernetes/object.ts';
import { unique } from '../../support/collections.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { putString } from '../../values/assign.ts';
import type { Slot } from '../../yaml/compare.ts';
import { stringAt } from '../../yaml/value.ts';
import type { PureFunction } from '../function.ts';
import { moveDependency, referencesOf } from './references.ts';
import { isNamespaced, withoutLocalConfig } from './scope.ts';
import { reportingFailure, settingsOf } from './settings.ts';

/** `group|kind|namespace|name` of an object in its upstream package. */
const UPSTREAM_IDENTIFIER = 'internal.kpt.dev/upstream-identifier';
const NO_NAMESPACE = '~C';

/** Replaces every namespace, or the one that an object is in or was in upstream. */
export const setNamespaceV04: PureFunction = {
  scope: 'set',
  run({ resources, config }) {
    const { namespace, matcher } = settingsOf(config);
    const objects = withoutLocalConfig(resources);
    const known = new Set(
      objects
        .filter(isNamespaced)
        .map(identityOf)
        .map((identity) =>
          identityKey({ ...identity, namespace: identity.namespace || 'default' }),
        ),
    );
    const move = (slot: Slot, origin?: string): void => {
      if (origin === NO_NAMESPACE) return;
      const current = stringAt(...slot) || 'default';
      const matches = matcher === undefined || matcher === current || matcher === origin;
      putString(slot, matches ? namespace : current);
    };

    for (const object of objects) {
      const origin = originOf(object);
      // A namespaced object changes only its own namespace, so a RoleBinding keeps its subjects'.
      if (isNamespaced(object)) move([object.metadata, 'namespace'], origin?.namespace);
      else
        for (const slot of referencesOf(object))
          move(slot, isNamespace(object) ? origin?.name : undefined);

      moveDependency(
        object,
        namespace,
        (old) => known.has(identityKey(old)) && (matcher ?? old.namespace) === old.namespace,
      );
    }
    return { resources };
  },
};

/** Also refuses to merge objects that came from different namespaces upstream. */
export const setNamespaceUnstable: PureFunction = reportingFailure({
  scope: 'set',
  run(input) {
    const { matcher } = settingsOf(input.config);
    const origins = unique(
      withoutLocalConfig(input.resources)
        .filter(isNamespaced)
        .flatMap((object) => originOf(object)?.namespace ?? []),
    );
    if (origins.includes(NO_NAMESPACE) || (matcher === undefined && origins.length > 1)) {
      throw new DiagnosticError(
        'namespace-ambiguous',
        `the objects are not from one namespace upstream: ${origins.join(', ')}.`,
        { remedy: 'Set namespaceMatcher, or use v0.4.' },
      );
    }
    return setNamespaceV04.run(input);
  },
});

function originOf(object: KubeObject): { namespace: string; name: string } | undefined {
  const [, , namespace, name] = annotationOf(object, UPSTREAM_IDENTIFIER)?.trim().split('|') ?? [];
  return namespace && name ? { namespace, name } : undefined;
}
