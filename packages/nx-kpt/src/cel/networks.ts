import { isIP } from 'node:net';
import type { Environment } from '@marcbachmann/cel-js';
import { groupBy } from '../support/collections.ts';
import { define, defineNamespace, fail } from './library.ts';

/** An IPv4 or IPv6 address, as a string of 32 or 128 binary digits. */
class Address {
  readonly bits: string;

  constructor(bits: string) {
    this.bits = bits;
  }

  toString(): string {
    const groups = (size: number): number[] =>
      (this.bits.match(new RegExp(`.{${size}}`, 'g')) ?? []).map((group) => parseInt(group, 2));
    if (this.bits.length === 32) return groups(8).join('.');
    const long = groups(16).map((group) => group.toString(16));
    return shortenIpv6(long.join(':'));
  }
}

class Cidr {
  readonly address: Address;
  readonly prefix: string;

  constructor(address: Address, length: number) {
    this.address = address;
    this.prefix = address.bits.slice(0, length);
  }

  contains({ bits }: Address): boolean {
    return bits.length === this.address.bits.length && bits.startsWith(this.prefix);
  }

  toString(): string {
    return `${String(this.address)}/${this.prefix.length}`;
  }
}

/** The parts of a URL as they are written. `URL` would add a path and drop a default port. */
class Url {
  readonly parts: Partial<Record<'scheme' | 'host' | 'path' | 'query', string>>;

  constructor(parts: Url['parts']) {
    this.parts = parts;
  }
}

const URL_PARTS =
  /^(?:(?<scheme>[a-z][-a-z\d+.]*):(?:\/\/(?:[^/?#\s]*@)?(?<host>\[[^\]]*\](?::\d*)?|[^/?#\s:]*(?::\d*)?)(?=[/?#]|$)|(?!\/\/))|(?=\/))(?<path>[^?#]*)(?:\?(?<query>[^#]*))?/i;

const ADDRESS_CLASSES = {
  isUnspecified: ['0.0.0.0/32', '::/128'],
  isLoopback: ['127.0.0.0/8', '::1/128'],
  isLinkLocalUnicast: ['169.254.0.0/16', 'fe80::/10'],
  isLinkLocalMulticast: ['224.0.0.0/24', 'ff02::/16'],
};
const NOT_GLOBAL = [
  ...Object.values(ADDRESS_CLASSES).flat(),
  ...['255.255.255.255/32', '224.0.0.0/4', 'ff00::/8'],
];

/** Kubernetes' libraries for IP addresses, CIDR ranges and URLs. */
export function defineNetworks(environment: Environment): void {
  for (const [name, type] of Object.entries({ IP: Address, CIDR: Cidr })) {
    environment
      .registerType(name, type)
      .registerOperator(`${name} == ${name}`, (left, right) => String(left) === String(right));
    define(environment, { [`string(${name}): string`]: String });
  }
  const isIn = (ranges: readonly string[], address: Address): boolean =>
    ranges.some((range) => cidr(range).contains(address));
  for (const [name, ranges] of Object.entries(ADDRESS_CLASSES)) {
    define(environment, { [`IP.${name}(): bool`]: (address: Address) => isIn(ranges, address) });
  }
  const containsCidr = (outer: Cidr, inner: Cidr): boolean =>
    outer.contains(inner.address) && outer.prefix.length <= inner.prefix.length;
  define(environment, {
    'ip(string): IP': ip,
    'isIP(string): bool': (text: string) => parseAddress(text) !== undefined,
    'IP.family(): int': ({ bits }: Address) => (bits.length === 32 ? 4n : 6n),
    'IP.isGlobalUnicast(): bool': (address: Address) => !isIn(NOT_GLOBAL, address),
    'cidr(string): CIDR': cidr,
    'isCIDR(string): bool': (text: string) => parseCidr(text) !== undefined,
    'CIDR.ip(): IP': ({ address }: Cidr) => address,
    'CIDR.prefixLength(): int': ({ prefix }: Cidr) => BigInt(prefix.length),
    'CIDR.masked(): CIDR': ({ address, prefix }: Cidr) =>
      new Cidr(new Address(prefix.padEnd(address.bits.length, '0')), prefix.length),
    'CIDR.containsIP(IP): bool': (range: Cidr, address: Address) => range.contains(address),
    'CIDR.containsIP(string): bool': (range: Cidr, text: string) => range.contains(ip(text)),
    'CIDR.containsCIDR(CIDR): bool': containsCidr,
    'CIDR.containsCIDR(string): bool': (range: Cidr, text: string) =>
      containsCidr(range, cidr(text)),
  });
  defineNamespace(environment, 'ip', {
    'isCanonical(string): bool': (text: string) => String(ip(text)) === text,
  });
  defineUrls(environment);
}

function defineUrls(environment: Environment): void {
  environment
    .registerType('URL', Url)
    .registerOperator(
      'URL == URL',
      (left, right) => JSON.stringify(left) === JSON.stringify(right),
    );
  define(environment, {
    'url(string): URL': (text: string) =>
      new Url(URL_PARTS.exec(text)?.groups ?? fail('a string is not a URL')),
    'isURL(string): bool': (text: string) => URL_PARTS.test(text),
    'URL.getScheme(): string': ({ parts: { scheme = '' } }: Url) => scheme.toLowerCase(),
    'URL.getHost(): string': ({ parts: { host = '' } }: Url) => host,
    'URL.getHostname(): string': ({ parts: { host = '' } }: Url) =>
      host.replace(/^\[|\]?(:\d*)?$/g, ''),
    'URL.getPort(): string': ({ parts: { host = '' } }: Url) => /:(\d*)$/.exec(host)?.[1] ?? '',
    'URL.getEscapedPath(): string': ({ parts: { path = '' } }: Url) =>
      path.startsWith('/') ? path.replace(/[^%]+/g, encodeURI) : '',
    'URL.getQuery(): map<string, list<string>>': ({ parts: { query } }: Url) => {
      const groups = groupBy(new URLSearchParams(query), ([key]) => key);
      return new Map([...groups].map(([key, pairs]) => [key, pairs.map(([, value]) => value)]));
    },
  });
}

function ip(text: string): Address {
  return parseAddress(text) ?? fail('a string is not an IP address');
}

function cidr(text: string): Cidr {
  return parseCidr(text) ?? fail('a string is not a CIDR range');
}

/** Kubernetes refuses an address with a zone, and an IPv4 address written as an IPv6 one. */
function parseAddress(text: string): Address | undefined {
  const binary = (group: string, radix: number, size: number): string =>
    parseInt(group, radix).toString(2).padStart(size, '0');
  if (isIP(text) === 4) return new Address(text.replace(/\d+\.?/g, (byte) => binary(byte, 10, 8)));
  if (isIP(text) !== 6 || text.includes('%')) return undefined;
  const [head = '', tail = ''] = shortenIpv6(text)
    .split('::')
    .map((part) => part.replace(/\w+:?/g, (group) => binary(group, 16, 16)));
  const bits = head.padEnd(128 - tail.length, '0') + tail;
  return /^0{80}1{16}/.test(bits) ? undefined : new Address(bits);
}

function parseCidr(text: string): Cidr | undefined {
  const [, written = '', length] = /^(.*)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const address = parseAddress(written);
  if (!address || Number(length) > address.bits.length) return undefined;
  return new Cidr(address, Number(length));
}

/** The canonical form, which is the one that a URL gives its host. */
function shortenIpv6(text: string): string {
  return new URL(`http://[${text}]`).hostname.slice(1, -1);
}
