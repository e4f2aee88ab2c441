import { DiagnosticError } from '../../../support/diagnostic.ts';
import type { Check } from './rule.ts';

/** An inventory is read as written, so that `destroy` finds it even if the package does not render. */
export const inventoryMarker: Check = ({ plan }) => {
  const { marker } = plan.observation.unit.inventory;
  if (!marker) return [];
  const error = new DiagnosticError(
    'inventory-has-marker',
    'a setter marker has no effect in an inventory, which is read as it is written.',
    {
      at: marker,
      remedy:
        'Remove the marker. To get an inventory for each environment, remove this inventory: one is then derived.',
    },
  );
  return [{ error }];
};
