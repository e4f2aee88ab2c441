import { align } from '../../yaml/compare.ts';
import { updateTrivia, triviaAt } from '../../yaml/trivia.ts';
import { type Collection, isCollection, valueAt } from '../../yaml/value.ts';

/**
 * Gives a function's output the comments that it dropped, as many functions cannot keep them and
 * later steps need the setter markers. Lines become those of the source again.
 */
export function restoreComments(before: Collection, after: Collection): void {
  if (before === after) return;
  for (const [to, from] of align(before, after)) {
    const value = valueAt(after, to);
    const was = from === undefined ? undefined : valueAt(before, from);
    const isOtherItem = Array.isArray(after) && !isCollection(value) && value !== was;
    const original = from === undefined || isOtherItem ? undefined : triviaAt(before, from);
    const own = triviaAt(after, to);
    if (original ?? own) {
      updateTrivia(after, to, {
        comment: own?.comment ?? original?.comment,
        above: own?.above ?? original?.above,
        line: original?.line,
      });
    }
    if (isCollection(value)) restoreComments(isCollection(was) ? was : {}, value);
  }
}
