import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Resource, describeObject } from '../kubernetes/object.ts';
import { isKustomizationFile } from '../package/resources.ts';
import type { Sources } from '../package/sources.ts';
import { type Diagnostic, diagnostic } from '../support/diagnostic.ts';
import { FieldLocator } from '../yaml/locator.ts';
import type { FieldDiagnostic } from './field-error.ts';

export type ResourceDiagnostic = FieldDiagnostic & { readonly resource: Resource };

/** Gives each diagnostic its place in the sources, and starts its message with its object. */
export function locate(diagnostics: readonly ResourceDiagnostic[], sources: Sources): Diagnostic[] {
  const locator = new FieldLocator((file) => sources.text(file));
  return diagnostics.map(({ severity, code, message, remedy, resource, path }) => {
    const { object, file, line } = resource;
    const isSource = !isKustomizationFile(file) && existsSync(join(sources.root, file));
    const at = isSource && line !== undefined ? locator.locate({ file, line }, path) : resource;
    const sentence = `${describeObject(object)}: ${message}${/[.!?]$/.test(message) ? '' : '.'}`;
    return diagnostic(severity, code, sentence, { at, remedy: remedy || undefined });
  });
}
