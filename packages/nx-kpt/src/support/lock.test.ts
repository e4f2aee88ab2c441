import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execaSync } from 'execa';
import { temporaryFolder } from '../../../../testing/repository.ts';
import { withLock } from './lock.ts';

test('after its holder was killed, contenders get the lock one at a time', async () => {
  const folder = temporaryFolder();
  const endedProcess = execaSync('node', ['--print', 'process.pid']).stdout;
  writeFileSync(join(folder, `${endedProcess}@${hostname()}@claim`), '');

  let count = 0;
  const increment = async () => {
    const seen = count;
    await sleep(5);
    count = seen + 1;
  };
  await Promise.all(Array.from({ length: 10 }, () => withLock(folder, increment)));
  expect(count).toBe(10);
});

test('an action that fails releases the lock', async () => {
  const folder = temporaryFolder();
  await expect(withLock(folder, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(await withLock(folder, () => 'next')).toBe('next');
});
