import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DEFAULT_ENVIRONMENT } from '../../package/output.ts';
import { Sources } from '../../package/sources.ts';
import { DiagnosticError } from '../../support/diagnostic.ts';
import { withTemporaryFolder } from '../../support/files.ts';
import { type Files, readFolder } from '../../upstream/files.ts';
import { writeRequests } from '../../values/requests.ts';
import type { Assignments } from '../../values/write.ts';

/** A new package's files as `set --values` would leave them. It runs on a scratch copy. */
export async function withValues(
  folder: string,
  files: Files,
  assignments: Assignments,
): Promise<Files> {
  if (assignments.size === 0) return files;
  return withTemporaryFolder(async (root) => {
    for (const [path, { content, mode }] of files) {
      const file = join(root, folder, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { mode: mode === 'executable' ? 0o755 : 0o644 });
    }
    const values = [...assignments].map(([name, value]) => `${name}=${value}`);
    const request = { directory: folder, environment: DEFAULT_ENVIRONMENT, values };
    const outcome = (await writeRequests(new Sources(root), [request])).get(folder);
    if (outcome instanceof DiagnosticError) throw outcome;
    return readFolder(join(root, folder));
  });
}
