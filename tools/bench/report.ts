import type { Measurement } from './measure.ts';

export interface Comparison {
  readonly ours: Measurement;
  readonly kpt: Measurement;
  readonly floor?: Measurement;
}

export function printComparison(title: string, { ours, kpt, floor }: Comparison): void {
  const ratio = (slower: Measurement, faster: Measurement): string =>
    `${(slower.seconds / faster.seconds).toFixed(2)}×`;
  console.log(`\n${title}`);
  printLine('nx-kpt', ours);
  printLine('kpt', kpt, `nx-kpt is ${ratio(kpt, ours)} as fast`);
  if (floor) printLine("Nx's floor", floor, `nx-kpt takes ${ratio(ours, floor)} as long`);
}

export function printLine(label: string, { seconds, megabytes }: Measurement, remark = ''): void {
  const figures = `${seconds.toFixed(2).padStart(7)} s ${megabytes.toFixed(0).padStart(6)} MB`;
  console.log(`  ${label.padEnd(14)}${figures}   ${remark}`.trimEnd());
}
