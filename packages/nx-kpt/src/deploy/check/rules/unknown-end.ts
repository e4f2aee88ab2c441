import { describeIdentity } from '../../../kubernetes/object.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import type { Check } from './rule.ts';

/** A Job or hook that was started and is gone may have succeeded or not, and only the user can say. */
export const unknownEnd: Check = ({ plan }) =>
  plan.stages.flat().flatMap(({ manifest, live, successDigest }) => {
    const started = plan.observation.steps.get(manifest.key)?.started;
    if (live || successDigest === undefined || started?.digest !== successDigest) return [];
    const error = new DiagnosticError(
      'job-end-unknown',
      `${describeIdentity(manifest.address)} was started by an earlier apply and is gone, and nothing shows whether it succeeded.`,
      {
        at: manifest,
        remedy:
          'Find out whether it did its work. If it did, run this again with --unknown-jobs=skip. If not, with --unknown-jobs=rerun.',
      },
    );
    return {
      error,
      missingFlag: {
        note: 'needs --unknown-jobs: how it last ended is not known',
        keys: [manifest.key],
      },
    };
  });
