import fc from 'fast-check';
import { SUMMARY_BYTES, formatMarkdown, formatText } from './format.ts';

const reviewOf = (findings) => ({
  base: { ref: 'main', id: 'a'.repeat(40), isMergeBase: true },
  environments: ['prod'],
  findings,
});
const finding = (subjects, lines) => ({
  topic: 'change',
  title: 'Objects changed',
  subjects,
  lines,
});

/** The lines that a Markdown reader takes as markup. It fails if a code block is left open. */
function outsideCode(markdown) {
  let fence;
  const outside = markdown.split(/\r\n?|\n/).filter((line) => {
    const [, ticks, rest] = /^ {0,3}(`{3,})(.*)/.exec(line) ?? [];
    if (!fence) return !(fence = ticks) && line !== '';
    if (ticks?.length >= fence.length && rest.trim() === '') fence = undefined;
    return false;
  });
  expect(fence).toBeUndefined();
  return outside;
}

test("users' text stays inside code, and cannot move a terminal's cursor", () => {
  const unit = fc.constantFrom('```', '`', '\n', '\r', '<img src=x>', '# ', '@team', '\u001b[2J');
  const texts = fc.array(fc.string({ unit }), { minLength: 1 });
  const property = fc.property(texts, texts, (subjects, lines) => {
    const review = reviewOf([finding(subjects, lines)]);
    expect(outsideCode(formatMarkdown(review))).toEqual([
      '## Review',
      'Compared with `main` at aaaaaaaaaaaa, in `prod`.',
      '### Objects changed',
    ]);
    expect(formatText(review)).not.toContain('\u001b[2J');
  });
  fc.assert(property, { seed: 1 });
});

test('long diffs are shortened before any finding is left out', () => {
  const lines = Array(500).fill(`+ ${'é'.repeat(100)}`);
  const many = (length) =>
    reviewOf(Array.from({ length }, (_, at) => finding([`object-${at}`], lines)));
  expect(formatMarkdown(many(2))).not.toContain('in the log');

  const shortened = formatMarkdown(many(40));
  expect(shortened).toContain('# and 400 more, in the log');
  expect(shortened).toContain('object-39');

  const cut = formatMarkdown(many(600));
  expect(Buffer.byteLength(cut)).toBeLessThanOrEqual(SUMMARY_BYTES);
  expect(cut).toContain('object-0\n');
  expect(outsideCode(cut).at(-1)).toMatch(/^The log has \d+ more findings\.$/);
});
