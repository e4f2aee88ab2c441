import { type Resource, identityKey } from '../../kubernetes/object.ts';
import { isClusterScoped, scopedIdentityOf } from '../../kubernetes/scope.ts';
import { scopeName } from '../../package/scope.ts';
import { remember } from '../../support/collections.ts';
import { type DiagnosticError, throwAll } from '../../support/diagnostic.ts';
import { type Declarations, declaredTwice } from '../desired/declarations.ts';
import { type OtherPackages, declarationsOfAll } from '../observe/other-packages.ts';
import type { DeployUnit } from '../unit.ts';

type Duplicates = ReadonlyMap<DeployUnit, readonly DiagnosticError[]>;

const createCache = (): { found?: Promise<Duplicates> } => ({});

/**
 * Fails if another unit of the run declares one of this unit's objects. It compares the whole run,
 * so that the result does not depend on how Nx splits that into batches.
 */
export async function refuseDuplicates(unit: DeployUnit, others: OtherPackages): Promise<void> {
  const cache = others.shared(createCache);
  cache.found ??= others
    .unitsInRun()
    .then((units) => declarationsOfAll(others, units))
    .then(findDuplicates);
  throwAll((await cache.found).get(unit) ?? []);
}

function findDuplicates(declarations: ReadonlyMap<DeployUnit, Declarations>): Duplicates {
  const duplicates = new Map<DeployUnit, DiagnosticError[]>();
  const firsts = new Map<string, [DeployUnit, Resource]>();
  for (const [unit, { resources }] of declarations) {
    for (const resource of resources) {
      const [rival, other] = remember(firsts, placeOf(unit, resource), () => [unit, resource]);
      if (rival === unit) continue;
      remember(duplicates, unit, () => []).push(declaredTwice(resource, other));
      remember(duplicates, rival, () => []).push(declaredTwice(other, resource));
    }
  }
  return duplicates;
}

function placeOf({ cluster: { context }, scope }: DeployUnit, { object }: Resource): string {
  const identity = scopedIdentityOf(object);
  const namespace = isClusterScoped(identity) ? '' : identity.namespace || context.namespace;
  return `${context.server} ${scopeName(scope)} ${identityKey({ ...identity, namespace })}`;
}
