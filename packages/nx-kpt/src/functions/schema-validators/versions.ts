import { groupOf } from '../../kubernetes/object.ts';
import { introductionOf, removalOf } from '../../kubernetes/removed-apis.ts';
import type { KrmFunction } from '../function.ts';
import { schemaValidator } from './validator.ts';

/** kubeval's schemas came from a GKE cluster, so they include Google's own kinds. */
const GOOGLE_GROUP = /(^|\.)(google\.com|gke\.io)$/;

function kubeval(minorVersion: number, knowsKptfile: boolean): KrmFunction {
  return schemaValidator({
    schemaVersion: minorVersion,
    knowsKptfile,
    missingSchema: 'error',
    schemaOf({ apiVersion, kind }) {
      const removal = removalOf(apiVersion, kind);
      if (removal) return removal.removedIn > minorVersion ? 'own' : 'none';
      if (GOOGLE_GROUP.test(groupOf(apiVersion))) return 'own';
      return introductionOf(apiVersion, kind) > minorVersion ? 'none' : 'ours';
    },
  });
}

export const kubevalV01 = kubeval(19, false);
export const kubevalV021 = kubeval(19, true);
export const kubevalV03 = kubeval(22, true);

/** It bundles the schemas of Kubernetes' main branch, and passes an object that has none. */
export const kubeconform = schemaValidator({
  schemaVersion: Infinity,
  knowsKptfile: true,
  missingSchema: 'warning',
  schemaOf: () => 'ours',
});
