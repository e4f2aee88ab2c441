import { groupBy } from '../support/collections.ts';
import { type Diagnostic, type Severity, formatLocation } from '../support/diagnostic.ts';
import { count } from '../support/words.ts';
import { schemaVersionFor } from './schema/built-in.ts';

/** What follows the object's name in a message. */
const REASON = /: .*/s;

/** Each diagnostic as text, errors last. Objects that are unchecked for one reason share a line. */
export function formatReport(diagnostics: readonly Diagnostic[]): string[] {
  const byReason = groupBy(
    having('unchecked', diagnostics),
    ({ message }) => REASON.exec(message)?.[0],
  );
  return [
    ...[...byReason.values()].map((alike) => format(alike[0] as Diagnostic, alike.length - 1)),
    ...having('warning', diagnostics).map((warning) => format(warning)),
    ...having('error', diagnostics).map((error) => format(error)),
  ];
}

/** `Validated 12 objects for Kubernetes 1.34: 1 error, 0 warnings, 3 unchecked.` */
export function summarize(
  objects: number,
  diagnostics: readonly Diagnostic[],
  minorVersion: number,
): string {
  const nearest = schemaVersionFor(minorVersion);
  const schemas = minorVersion === nearest ? '' : `, with the schemas of 1.${nearest}`;
  const totals = [
    count(having('error', diagnostics).length, 'error'),
    count(having('warning', diagnostics).length, 'warning'),
    `${having('unchecked', diagnostics).length} unchecked`,
  ];
  return `Validated ${count(objects, 'object')} for Kubernetes 1.${minorVersion}${schemas}: ${totals.join(', ')}.`;
}

function format({ file = '', line, severity, message, remedy }: Diagnostic, others = 0): string {
  const text = others > 0 ? message.replace(REASON, ` and ${others} more$&`) : message;
  const headline = `${formatLocation({ file, line })}: ${severity}: ${text}`;
  return remedy ? `${headline}\n  ${remedy}` : headline;
}

function having(severity: Severity, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return diagnostics.filter((diagnostic) => diagnostic.severity === severity);
}
