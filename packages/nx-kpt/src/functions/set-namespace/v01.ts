import { putString } from '../../values/assign.ts';
import { type Mapping, isCollection, valueAt } from '../../yaml/value.ts';
import type { FunctionInput, FunctionOutput, PureFunction } from '../function.ts';
import { requireConfig } from '../shared/config.ts';
import { type FieldSpec, additionalSpecs, fieldsNamedBy } from '../shared/field-specs.ts';
import { wrongType } from '../shared/fields.ts';
import { subjectsOf } from './references.ts';
import { isKnownAsNamespaced } from './scope.ts';
import { fieldsOf, requireNamespace } from './settings.ts';

const REFERENCES: FieldSpec[] = [
  { kind: 'Namespace', path: 'metadata/name' },
  {
    group: 'apiregistration.k8s.io',
    kind: 'APIService',
    path: 'spec/service[]/namespace',
    create: true,
  },
  {
    group: 'apiextensions.k8s.io',
    kind: 'CustomResourceDefinition',
    path: 'spec/conversion/webhook/clientConfig/service/namespace',
  },
];

/** Moves everything that it does not know to be cluster-scoped, as kustomize 4 did. */
export const setNamespaceV01: PureFunction = {
  scope: 'resource',
  run: (input) => moveAll(input, ({ name }) => name === 'default'),
};

/** Also moves the subjects that name a ServiceAccount among the resources. */
export const setNamespaceV02: PureFunction = {
  scope: 'set',
  run(input) {
    const accounts = new Set<unknown>(
      input.resources
        .filter(({ object }) => object.kind === 'ServiceAccount')
        .map(({ object }) => object.metadata.name),
    );
    return moveAll(
      input,
      ({ kind, name }) => name === 'default' || (kind === 'ServiceAccount' && accounts.has(name)),
    );
  },
};

function moveAll(
  { resources, config: given }: FunctionInput,
  moves: (subject: Mapping) => boolean,
): FunctionOutput {
  const config = requireConfig(given, 'SetNamespace', 'SetNamespaceConfig');
  // An object's own namespace and its subjects follow the rules below, whatever a spec says.
  const specs = [...additionalSpecs(config, 'additionalNamespaceFields'), ...REFERENCES].filter(
    ({ path }) => path !== 'metadata/namespace' && path !== 'subjects',
  );
  const namespace = requireNamespace(fieldsOf(config).namespace);

  for (const resource of resources) {
    const { object } = resource;
    if (isKnownAsNamespaced(object) ?? true) putString([object.metadata, 'namespace'], namespace);
    for (const subject of subjectsOf(object).filter(moves))
      putString([subject, 'namespace'], namespace);
    for (const slot of fieldsNamedBy(specs, resource)) {
      if (isCollection(valueAt(...slot))) throw wrongType(resource, slot, 'a single value');
      putString(slot, namespace);
    }
  }
  return { resources };
}
