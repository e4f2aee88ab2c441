import { type Mapping, isMapping, listAt, mappingsAt } from '../../../yaml/value.ts';
import type { Context, Conversion } from '../conversion.ts';
import { fillField } from '../fields.ts';

export const webhooks: Conversion = {
  convert(object, context) {
    const names = new Set<string>();
    for (const [index, webhook] of listAt(object, 'webhooks').entries()) {
      if (!isMapping(webhook)) continue;
      const note = (field: string, text: string): void =>
        context.note(['webhooks', index, field], text);

      const isWhole = isWholeWebhook(webhook, context);
      if (isWhole) keepDefaults(webhook);
      const sideEffects = webhook.sideEffects ?? (isWhole ? 'Unknown' : 'None');
      if (sideEffects === 'Unknown' || sideEffects === 'Some') {
        webhook.sideEffects = sideEffects === 'Some' ? 'NoneOnDryRun' : 'None';
        note(
          'sideEffects',
          `sideEffects was ${sideEffects}, which v1 forbids, and is now ${webhook.sideEffects}. Dry runs will reach the webhook, so check that it changes nothing for them.`,
        );
      }

      if (typeof webhook.name !== 'string') continue;
      if (names.has(webhook.name)) {
        webhook.name = `${webhook.name}-${index}`;
        note('name', `v1 forbids two webhooks of one name, so this one is now ${webhook.name}.`);
      }
      names.add(webhook.name);
    }
  },

  isWhole: (object) => mappingsAt(object, 'webhooks').every(({ clientConfig }) => clientConfig),
};

/** A patch's webhook is merged into the one of the same name, or else added. */
function isWholeWebhook(webhook: Mapping, { role, patched }: Context): boolean {
  if (role !== 'patch') return true;
  if (webhook.$patch === 'replace') return true;
  const isKnown = mappingsAt(patched, 'webhooks').some(({ name }) => name === webhook.name);
  return patched !== undefined && !isKnown && webhook.clientConfig !== undefined;
}

function keepDefaults(webhook: Mapping): void {
  fillField(webhook, 'admissionReviewVersions', ['v1beta1']);
  fillField(webhook, 'failurePolicy', 'Ignore');
  fillField(webhook, 'matchPolicy', 'Exact');
  fillField(webhook, 'timeoutSeconds', 30);
}
