import type { KrmFunction } from '../function.ts';
import { entriesOfConfig, invalidConfig, requireConfig } from './config.ts';
import { type FieldSpec, additionalSpecs, fieldsNamedBy } from './field-specs.ts';
import { putEntries } from './fields.ts';

/** A function that writes its config's labels or annotations to `fields`, and to any that it adds. */
export function setEntries(
  noun: 'Label' | 'Annotation',
  fields: readonly FieldSpec[],
): KrmFunction {
  const plural = `${noun.toLowerCase()}s`;
  return {
    scope: 'resource',
    run({ resources, config: given }) {
      const config = requireConfig(given, `Set${noun}s`, `Set${noun}Config`);
      const specs = [...additionalSpecs(config, `additional${noun}Fields`), ...fields];
      const entries = entriesOfConfig(config, plural);
      if (Object.keys(entries).length === 0)
        throw invalidConfig(
          `set-${plural} has no ${plural} to set.`,
          'Add one, or remove the function.',
        );
      for (const resource of resources)
        for (const slot of fieldsNamedBy(specs, resource)) putEntries(resource, slot, entries);
      return { resources };
    },
  };
}
