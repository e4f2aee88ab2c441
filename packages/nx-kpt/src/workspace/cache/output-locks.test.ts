import { spawnSync } from 'node:child_process';
import { temporaryFolder } from '../../../../../testing/repository.ts';
import { OutputLocks, forgetRun } from './output-locks.ts';

const content = (fingerprint) => new Map([['dist/app', fingerprint]]);
const mustNotWait = (reason) => {
  throw new Error(reason);
};

async function twoRuns(firstPid = process.ppid, ancestors = []) {
  const root = temporaryFolder();
  const first = new OutputLocks(root, { id: 'first', pid: firstPid, ancestors: [] });
  const second = new OutputLocks(root, { id: 'second', pid: process.pid, ancestors });
  await first.acquire(content('blue'), mustNotWait);
  return { root, first, second };
}

test('runs with the same content share a folder', async () => {
  const { first, second } = await twoRuns();
  await second.acquire(content('blue'), mustNotWait);
  expect(first.wasOverwritten()).toBe(false);
});

test('other content waits for the release, and then marks the first run', async () => {
  const { first, second } = await twoRuns();
  expect(second.mayRemove('dist/app')).toBe(false);
  const reasons = [];
  await second.acquire(content('green'), (reason) => {
    reasons.push(reason);
    first.unlock(['dist/app']);
  });
  expect(reasons).toEqual([expect.stringContaining(`process ${process.ppid}`)]);
  expect([first.wasOverwritten(), second.wasOverwritten()]).toEqual([true, false]);
});

test('a run that has ended holds nothing', async () => {
  const { root, second } = await twoRuns();
  forgetRun(root, 'first');
  expect(second.mayRemove('dist/app')).toBe(true);
});

test('a run that was killed holds nothing', async () => {
  const { second } = await twoRuns(spawnSync(process.execPath, ['--version']).pid);
  expect(second.mayRemove('dist/app')).toBe(true);
});

test('a run does not wait for the run that started it', async () => {
  const { first, second } = await twoRuns(process.ppid, [process.ppid]);
  await second.acquire(content('green'), mustNotWait);
  expect(first.wasOverwritten()).toBe(true);
});
