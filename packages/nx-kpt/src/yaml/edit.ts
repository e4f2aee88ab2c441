import { DiagnosticError, attempt } from '../support/diagnostic.ts';
import { danglingAliases } from './aliases.ts';
import { same } from './compare.ts';
import { type YamlDocument, readYaml } from './read.ts';
import { Reconciler } from './reconcile.ts';
import { Source } from './source.ts';
import { type SyntaxNode, parseSyntax } from './syntax.ts';
import { clone } from './trivia.ts';
import { equal } from './value.ts';

/**
 * Edits YAML or JSON as data, and changes only the bytes that must change. `change` mutates the
 * documents, or assigns to their `value`; it can also set the `comment` of a field's trivia. Fields
 * that it adds or moves are written with their trivia, in the file's own line endings.
 */
export function editYaml(
  text: string,
  file: string,
  change: (documents: readonly YamlDocument[]) => void,
): string {
  let current = readYaml(text, file);
  const wanted = current.map((document) => ({ ...document, value: clone(document.value) }));
  change(wanted);

  const parse = (yaml: string): SyntaxNode[] => parseSyntax(new Source(yaml, file));
  const reconcile = (
    expandAliases: boolean,
    lostAnchors: readonly string[],
  ): [string, YamlDocument[]] => {
    const syntax = parse(text);
    const json = file.endsWith('.json');
    const reconciler = new Reconciler(text, { json, expandAliases, lostAnchors });
    for (const [position, { index, value }] of current.entries()) {
      reconciler.document(syntax[index], value, wanted[position]?.value ?? null);
    }
    const edited = reconciler.result();
    const documents = attempt(() => readYaml(edited, file));
    if (!(documents instanceof DiagnosticError)) return [edited, documents];
    const lost = parse(edited)
      .flatMap(danglingAliases)
      .filter((name) => !lostAnchors.includes(name));
    if (lost.length === 0) throw documents;
    return reconcile(expandAliases, [...lostAnchors, ...lost]);
  };

  // Expand aliases only on a second try, since editing an anchor may already correct its aliases.
  for (const expandAliases of [false, true, true]) {
    if (wanted.every(({ value }, position) => same(value, current[position]?.value))) return text;
    [text, current] = reconcile(expandAliases, []);
  }

  const missed = wanted.find(({ value }, position) => !equal(value, current[position]?.value));
  if (!missed) return text;
  throw new DiagnosticError(
    'yaml-not-editable',
    'this document could not be edited in place, so it was left as it is.',
    {
      at: { file, line: missed.line },
      remedy: 'Make the change by hand, or write the document in plain block style.',
    },
  );
}
