export const TEXT_OR_COMMENT =
  /\bb?r("""[^]*?"""|'''[^]*?'''|"[^"]*"|'[^']*')|("""|'''|"|')(?:\\[^]|[^\\])*?\2|\/\/.*/gi;

/** An expression with its strings and comments emptied, so that its code can be searched. */
export function withoutLiterals(expression: string): string {
  return expression.replace(TEXT_OR_COMMENT, '""');
}
