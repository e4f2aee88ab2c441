/** A place in the workspace: a path from its root, with forward slashes. */
export interface Location {
  readonly file: string;
  readonly line?: number;
}

export interface ProblemDetails {
  readonly at?: Location;
  /** What the user can do about it, as a sentence. */
  readonly remedy?: string;
  readonly cause?: unknown;
}

/** A failure that the user can act on. Its message is complete, and is shown with no stack. */
export class Problem extends Error {
  override readonly name: string = 'Problem';
  readonly reason: string;
  readonly at?: Location;
  readonly remedy?: string;

  constructor(reason: string, { at, remedy, cause }: ProblemDetails = {}) {
    const headline = at ? `${formatLocation(at)}: ${reason}` : reason;
    super(remedy ? `${headline}\n${remedy}` : headline, { cause });
    this.reason = reason;
    this.at = at;
    this.remedy = remedy;
  }
}

export function formatLocation({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** Fails with all of the problems at once, so that the user need not meet them one by one. */
export function throwProblems(problems: readonly Problem[]): void {
  const [first, ...others] = problems;
  if (!first) return;
  throw others.length === 0 ? first : new Problem(problems.map(messageOf).join('\n\n'));
}

/** Runs `action`, and returns its `Problem` instead of throwing it. */
export function attempt<T>(action: () => T): T | Problem {
  try {
    return action();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

const SYSTEM_REMEDIES: Record<string, string> = {
  ENOSPC: 'Free some disk space, then run the command again.',
  EDQUOT: 'Free some disk space, then run the command again.',
  EFBIG: 'Free some disk space, then run the command again.',
  EACCES: 'Check the permissions of that path.',
  EROFS: 'Run the command in a checkout that can be written to.',
  ELOOP: 'Remove the symbolic link that leads back to itself.',
};

/** What to tell the user about anything that was thrown. */
export function messageOf(error: unknown): string {
  const { message = String(error), code = '' } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  const remedy = SYSTEM_REMEDIES[code];
  return remedy ? `${message}\n${remedy}` : message;
}
