import { findProgram } from '../packages/nx-kpt/src/support/program.ts';

export { findProgram };

/**
 * `describe`, for tests that need programs. Without them the tests say that they were skipped,
 * and fail in CI, where only kpt may be missing.
 */
export function describeWith(programs, title, body) {
  const missing = programs.filter((name) => !findProgram(name));
  if (missing.length === 0) return describe(title, body);
  const reason = `${missing.join(', ')} not found`;
  if (process.env.CI && missing.some((name) => name !== 'kpt')) {
    return test(title, () => Promise.reject(new Error(reason)));
  }
  process.stderr.write(`Skipped "${title}": ${reason}.\n`);
  return test.skip(`${title} (${reason})`, () => {});
}
