import type { Environment } from '@marcbachmann/cel-js';
import semver, { type SemVer } from 'semver';
import { UNIT, parseQuantity } from '../support/quantity.ts';
import { compareValues, define, defineOrderedType, fail } from './library.ts';

class Quantity {
  readonly billionths: bigint;

  constructor(billionths: bigint) {
    this.billionths = billionths;
  }

  get isInteger(): boolean {
    const whole = this.billionths / UNIT;
    return this.billionths % UNIT === 0n && BigInt.asIntN(64, whole) === whole;
  }
}

/** Kubernetes' libraries for quantities and for semantic versions. */
export function defineAmounts(environment: Environment): void {
  defineOrderedType(environment, 'Quantity', Quantity, (left, right) =>
    compareValues(left.billionths, right.billionths),
  );
  const sign = ({ billionths }: Quantity): bigint => BigInt(compareValues(billionths, 0n));
  const add = (left: Quantity, right: Quantity | bigint, factor = 1n): Quantity =>
    new Quantity(
      left.billionths + factor * (typeof right === 'bigint' ? right * UNIT : right.billionths),
    );
  const subtract = (left: Quantity, right: Quantity | bigint): Quantity => add(left, right, -1n);
  define(environment, {
    'quantity(string): Quantity': (text: string) =>
      new Quantity(parseQuantity(text) ?? fail('a string is not a quantity')),
    'isQuantity(string): bool': (text: string) => parseQuantity(text) !== undefined,
    'sign(Quantity): int': sign,
    'Quantity.sign(): int': sign,
    'Quantity.isInteger(): bool': ({ isInteger }: Quantity) => isInteger,
    'Quantity.asInteger(): int': ({ isInteger, billionths }: Quantity) =>
      isInteger ? billionths / UNIT : fail('a quantity is not an integer'),
    'Quantity.asApproximateFloat(): double': ({ billionths }: Quantity) =>
      Number(billionths) / Number(UNIT),
    'Quantity.add(Quantity): Quantity': add,
    'Quantity.add(int): Quantity': add,
    'Quantity.sub(Quantity): Quantity': subtract,
    'Quantity.sub(int): Quantity': subtract,
  });

  defineOrderedType(environment, 'Semver', semver.SemVer, (left, right) => left.compare(right));
  const version = (text: string, normalize = false): SemVer =>
    parseVersion(text, normalize) ?? fail('a string is not a semantic version');
  const isVersion = (text: string, normalize = false): boolean =>
    parseVersion(text, normalize) !== null;
  define(environment, {
    'semver(string): Semver': version,
    'semver(string, bool): Semver': version,
    'isSemver(string): bool': isVersion,
    'isSemver(string, bool): bool': isVersion,
    'Semver.major(): int': ({ major }: SemVer) => BigInt(major),
    'Semver.minor(): int': ({ minor }: SemVer) => BigInt(minor),
    'Semver.patch(): int': ({ patch }: SemVer) => BigInt(patch),
  });
}

/** To normalize is to drop a leading `v` and leading zeros, and to make `1.2` into `1.2.0`. */
function parseVersion(text: string, normalize: boolean): SemVer | null {
  if (!normalize) return /^\d\S*$/.test(text) ? semver.parse(text) : null;
  const [, major, minor = '0', patch = '0', rest = ''] =
    /^v?(\d+)(?:\.(\d+)(?:\.(\d+)([-+].*)?)?)?$/.exec(text) ?? [];
  return semver.parse([major, minor, patch].map(Number).join('.') + rest);
}
