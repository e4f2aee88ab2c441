import { groupOf } from '../../../kubernetes/object.ts';
import { type Mapping, isMapping, listAt, mappingAt, mappingsAt } from '../../../yaml/value.ts';
import type { Conversion } from '../conversion.ts';
import { fillField, removeField } from '../fields.ts';

const RBAC = 'rbac.authorization.k8s.io';

export function isRoleBinding({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return groupOf(apiVersion) === RBAC && kind.endsWith('RoleBinding');
}

/** Drops subjects' `apiVersion`, which only v1alpha1 had and a strict server now refuses. */
export function dropSubjectVersions(binding: Mapping): boolean {
  const subjects = mappingsAt(binding, 'subjects').filter((it) => it.apiVersion !== undefined);
  for (const subject of subjects) {
    if (subject.kind === 'User' || subject.kind === 'Group')
      fillField(subject, 'apiGroup', RBAC, 'apiVersion');
    removeField(subject, 'apiVersion');
  }
  return subjects.length > 0;
}

export const roleBinding: Conversion = {
  convert(object, context) {
    dropSubjectVersions(object);
    if (!context.from.endsWith('v1alpha1')) return;
    const role = mappingAt(object, 'roleRef');
    if (role && context.role === 'object') fillField(role, 'apiGroup', RBAC, 'kind');
    for (const [index, subject] of listAt(object, 'subjects').entries()) {
      if (!isMapping(subject) || subject.kind !== 'User' || subject.name !== '*') continue;
      Object.assign(subject, { kind: 'Group', name: 'system:authenticated' });
      context.note(
        ['subjects', index],
        'the user "*" meant every authenticated user, so it is now the group system:authenticated.',
      );
    }
  },
};
