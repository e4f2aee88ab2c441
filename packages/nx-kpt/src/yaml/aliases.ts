import { type ParsedNode, isAlias, isCollection, isPair, visit } from 'yaml';
import { parseSyntax } from './syntax.ts';

/** The names of the aliases in a text that have no anchor before them. */
export function danglingAliases(text: string): string[] {
  const names: string[] = [];
  for (const document of parseSyntax(text)) {
    visit(document, {
      Alias(_, alias) {
        if (!alias.resolve(document)) names.push(alias.source);
      },
    });
  }
  return names;
}

/** Whether a node is, or holds, an alias of one of these anchors. */
export function refersTo(node: ParsedNode | null, anchors: readonly string[]): boolean {
  if (isAlias(node)) return anchors.includes(node.source);
  if (anchors.length === 0 || !isCollection(node)) return false;
  return node.items.some((item) => refersTo(isPair(item) ? item.value : item, anchors));
}
