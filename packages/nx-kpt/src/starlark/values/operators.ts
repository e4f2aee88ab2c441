import { fail } from '../errors.ts';
import { type Budget, LIMITS, exceed } from '../limits.ts';
import type { ArithmeticOperator, UnaryOperator } from '../syntax/tree.ts';
import { indexOf, isSequence } from './compare.ts';
import { interpolate } from './interpolate.ts';
import { arithmetic, isNumeric, toInt } from './numbers.ts';
import { Bytes, List, Range, Tuple } from './sequences.ts';
import { Dict, StarlarkSet } from './tables.ts';
import { type Value, asObject, collect, elementsOf, isTrue, lengthOf, typeOf } from './value.ts';

const SET_OPERATIONS = new Map([
  ['|', 'union'],
  ['&', 'intersection'],
  ['-', 'difference'],
  ['^', 'symmetricDifference'],
] as const);

export function unary(operator: UnaryOperator, operand: Value): Value {
  if (operator === 'not') return !isTrue(operand);
  if (operator === '~' && typeof operand === 'bigint') return ~operand;
  if (operator !== '~' && isNumeric(operand)) return operator === '-' ? -operand : operand;
  return fail(`unknown unary op: ${operator} ${typeOf(operand)}`);
}

export function binary(
  budget: Budget,
  operator: ArithmeticOperator,
  left: Value,
  right: Value,
): Value {
  const result =
    isNumeric(left) && isNumeric(right)
      ? arithmetic(budget, operator, left, right)
      : combine(budget, operator, left, right);
  if (typeof result === 'string') budget.spendBytes(result.length);
  return result ?? unknownOperation(operator, left, right);
}

/** `left += right` and its like. They change a list or a dict in place. */
export function update(
  budget: Budget,
  operator: ArithmeticOperator,
  left: Value,
  right: Value,
): Value {
  const elements = operator === '+' && left instanceof List && elementsOf(right);
  if (elements) {
    left.append(collect(budget, elements), 'apply += to');
    return left;
  }
  if (operator !== '|' || !(left instanceof Dict && right instanceof Dict))
    return binary(budget, operator, left, right);
  budget.spend(right.length());
  left.update(right.pairs());
  return left;
}

function combine(
  budget: Budget,
  operator: ArithmeticOperator,
  left: Value,
  right: Value,
): Value | undefined {
  if (operator === '+') return concatenate(budget, left, right);
  if (operator === '%' && typeof left === 'string') return interpolate(left, right);
  if (operator === '*' && typeof right === 'bigint') return repeat(budget, left, right);
  if (operator === '*' && typeof left === 'bigint') return repeat(budget, right, left);

  budget.spend((lengthOf(left) ?? 0) + (lengthOf(right) ?? 0));
  if (operator === '|' && left instanceof Dict && right instanceof Dict)
    return new Dict([...left.pairs(), ...right.pairs()]);
  const operation = SET_OPERATIONS.get(operator as '|');
  return operation && left instanceof StarlarkSet && right instanceof StarlarkSet
    ? left[operation](right)
    : undefined;
}

function concatenate(budget: Budget, left: Value, right: Value): Value | undefined {
  if (typeof left === 'string' && typeof right === 'string') return left + right;
  if (left instanceof Bytes && right instanceof Bytes) {
    budget.spendBytes(left.length() + right.length());
    return new Bytes(left.bytes + right.bytes);
  }
  if (!isSequence(left) || !isSequence(right) || left.type !== right.type) return undefined;
  budget.spendElements(left.length() + right.length());
  return like(left, left.items.concat(right.items));
}

function repeat(budget: Budget, sequence: Value, count: bigint): Value | undefined {
  if (sequence instanceof Bytes)
    return new Bytes(binary(budget, '*', sequence.bytes, count) as string);
  if (typeof sequence !== 'string' && !isSequence(sequence)) return undefined;
  const length = lengthOf(sequence) ?? 0;
  const times = length === 0 ? 0 : Math.max(0, Number(count));
  if (times > LIMITS.length) exceed(`repeat count ${count} too large`, LIMITS.length, 'elements');
  if (length * times > LIMITS.length)
    exceed(`excessive repeat (${length} * ${count} elements)`, LIMITS.length, 'elements');
  if (typeof sequence === 'string') return sequence.repeat(times);
  budget.spend(length * times);
  return like(
    sequence,
    Array.from({ length: length * times }, (_, index) => sequence.at(index % length)),
  );
}

function like(model: List | Tuple, items: Value[]): Value {
  return model instanceof List ? new List(items) : new Tuple(items);
}

/** `item in container` */
export function contains(budget: Budget, container: Value, item: Value): boolean {
  const require = (wanted: string): never =>
    fail(`'in <${typeOf(container)}>' requires ${wanted} as left operand, not ${typeOf(item)}`);

  if (typeof container === 'string') {
    budget.spendBytes(container.length);
    return typeof item === 'string' ? container.includes(item) : require('string');
  }
  if (isSequence(container)) return indexOf(budget, container.items, item) !== -1;
  if (container instanceof Range)
    return isNumeric(item) ? container.includes(toInt(item)) : require('integer');
  if (container instanceof Bytes) {
    if (item instanceof Bytes) return contains(budget, container.bytes, item.bytes);
    if (typeof item !== 'bigint') return require('bytes or int');
    if (item < 0n || item > 255n) fail(`int in bytes: ${item} out of range`);
    return contains(budget, container.bytes, String.fromCharCode(Number(item)));
  }
  if (container instanceof StarlarkSet) return container.has(item);
  const mapping = asObject(container);
  if (!mapping?.get) return unknownOperation('in', item, container);
  // A value that cannot be a key is in no mapping.
  return (
    (typeof item !== 'object' || item === null || item.hash !== undefined) &&
    mapping.get(item) !== undefined
  );
}

function unknownOperation(operator: string, left: Value, right: Value): never {
  return fail(`unknown binary op: ${typeOf(left)} ${operator} ${typeOf(right)}`);
}
