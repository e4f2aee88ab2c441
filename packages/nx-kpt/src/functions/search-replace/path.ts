/**
 * Whether a field's path, such as `spec.containers[0].image`, matches a `by-path`. There `*` is any
 * one element, `**` any number of them, and either side of `name[0]` may be `*`.
 */
export function matchesPath(path: string, pattern: string): boolean {
  const elements = path.split('.');
  // For the pattern so far, whether it matches the first 0, 1, 2… elements.
  let matched = [true, ...elements.map(() => false)];
  for (const part of pattern.split('.')) {
    const [before, first] = [matched, matched.indexOf(true)];
    if (first === -1) return false;
    matched = before.map((_, length) =>
      part === '**'
        ? length >= first
        : before[length - 1] === true && matchesElement(elements[length - 1] ?? '', part),
    );
  }
  return matched.at(-1) === true;
}

function matchesElement(element: string, part: string): boolean {
  if (part === '*' || part === element) return true;
  const [name, index] = element.split('[');
  const [wantedName, wantedIndex] = part.split('[');
  return (
    index !== undefined &&
    (wantedName === '*' || wantedName === name) &&
    (wantedIndex === '*]' || wantedIndex === index)
  );
}
