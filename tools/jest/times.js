import { relative } from 'node:path';
import process from 'node:process';

/** Prints each test file's time, with the longest last. */
export default class Times {
  onRunComplete(_contexts, { testResults }) {
    const lines = testResults
      .toSorted((a, b) => a.perfStats.runtime - b.perfStats.runtime)
      .map(({ perfStats, testFilePath }) => {
        const seconds = (perfStats.runtime / 1000).toFixed(1);
        return `${seconds.padStart(7)} s  ${relative('.', testFilePath)}\n`;
      });
    if (lines.length > 1) process.stderr.write(`\n${lines.join('')}`);
  }
}
