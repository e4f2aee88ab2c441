import { styleText } from 'node:util';

/** Colours a line of `diffObjects` for a terminal. */
export function colourDiffLine(line: string): string {
  if (line.startsWith('+')) return styleText('green', line);
  return line.startsWith('-') ? styleText('red', line) : line;
}

/** A Markdown code block that no text can break out of. */
export function codeBlock(language: string, text: string): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Markdown inline code that no text on one line can break out of. */
export function inlineCode(text: string): string {
  const ticks = backticksAround(text, 1);
  return ticks.length === 1 ? `\`${text}\`` : `${ticks} ${text} ${ticks}`;
}

function backticksAround(text: string, least: number): string {
  const backticks: string[] = text.match(/`+/g) ?? [];
  return '`'.repeat(backticks.reduce((longest, each) => Math.max(longest, each.length + 1), least));
}
