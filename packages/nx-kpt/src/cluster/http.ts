import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { Mapping } from '../yaml/value.ts';

export interface HttpRequest {
  readonly method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** A longer response is dropped unread, with a `ResponseTooLarge`. */
  readonly maxBytes?: number;
}

export interface HttpResponse {
  readonly status: number;
  readonly text: string;
  /** The text as a JSON object, if it is one. */
  readonly body: Mapping | undefined;
  /** The server's clock, in milliseconds since the epoch. */
  readonly date: number | undefined;
  readonly retryAfterSeconds: number;
  readonly warnings: readonly string[];
}

/** Node's options for every request to one server. Their `path` is a prefix, and may be empty. */
export type Endpoint = Omit<RequestOptions, 'headers'> & {
  path: string;
  headers: OutgoingHttpHeaders;
};

export class ResponseTooLarge extends Error {}

/** Makes one request. It rejects only if no whole response arrives. */
export function sendHttp(
  endpoint: Endpoint,
  { method, path, query = {}, headers, body, maxBytes = Infinity }: HttpRequest,
  idleSeconds: number,
): Promise<HttpResponse> {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
  return new Promise((resolve, reject) => {
    const outgoing = (endpoint.protocol === 'http:' ? http : https).request({
      ...endpoint,
      method,
      path: endpoint.path + path + (search.size > 0 ? `?${search.toString()}` : ''),
      timeout: idleSeconds * 1000,
      headers: {
        ...endpoint.headers,
        'user-agent': 'nx-kpt',
        accept: 'application/json',
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(body ?? ''),
        ...headers,
      },
    });
    const fail = (error: Error): void => {
      reject(error);
      outgoing.destroy();
    };
    outgoing.on('error', fail).on('timeout', () => fail(new Error('it does not answer')));
    outgoing.end(body).on('response', (incoming) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      incoming.on('error', fail).on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > maxBytes) fail(new ResponseTooLarge());
        else chunks.push(chunk);
      });
      incoming.on('end', () => resolve(responseOf(incoming, Buffer.concat(chunks).toString())));
    });
  });
}

function responseOf({ statusCode = 0, headers }: IncomingMessage, text: string): HttpResponse {
  return {
    status: statusCode,
    text,
    body: parseJsonObject(text),
    date: Date.parse(headers.date ?? '') || undefined,
    retryAfterSeconds: Number(headers['retry-after']) || 0,
    warnings: headers.warning ? parseWarnings(headers.warning) : [],
  };
}

/** Gives undefined for any other text. JSON's own error would quote it, and it may be secret. */
export function parseJsonObject(text: string): Mapping | undefined {
  try {
    return /^\s*\{/.test(text) ? (JSON.parse(text) as Mapping) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Kubernetes' warnings are those with the code 299. Node reads their UTF-8 as Latin-1. */
function parseWarnings(header: string): string[] {
  const warnings = Buffer.from(header, 'latin1')
    .toString()
    .matchAll(/(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...warnings].flatMap(([, code, text = '']) =>
    code === '299' ? text.replace(/\\(.)/g, '$1') : [],
  );
}
