import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { ControlPlane } from './control-plane.ts';

interface Request {
  readonly controllers?: boolean;
}

/** A borrowed control plane, whose servers the borrower cannot stop. */
export interface Loan extends Pick<ControlPlane, 'context' | 'kubeconfig' | 'url' | 'etcdUrl'> {
  /** Gives it back. */
  stop(): Promise<void>;
}

/**
 * Lends control planes to other processes, to one at a time, and empties each before the next loan.
 * A loan lasts as long as its connection, so a borrower that crashes returns it too.
 */
export class Pool {
  readonly #started: Promise<ControlPlane>[] = [];
  /** Undefined stands for one that could not be emptied, and was stopped. */
  readonly #returned: Promise<ControlPlane | undefined>[] = [];
  readonly #server = createServer((socket) => {
    socket.on('error', () => socket.destroy()).unref();
    this.#lend(socket).catch((error: unknown) => socket.end(lineOf({ error: String(error) })));
  });

  /** Gives the loopback port to borrow from. */
  async listen(): Promise<number> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  async stop(): Promise<void> {
    this.#server.close();
    await Promise.allSettled(this.#started.map(async (plane) => (await plane).stop()));
  }

  async #lend(socket: Socket): Promise<void> {
    const ended = new Promise((resolve) => socket.on('end', resolve).on('close', resolve));
    const { controllers } = (await readLine(socket)) as Request;
    const plane = (await this.#returned.shift()) ?? (await this.#start());
    if (controllers) plane.startControllers();
    const { context, kubeconfig, url, etcdUrl } = plane;
    socket.write(lineOf({ context, kubeconfig, url, etcdUrl }));
    await ended;
    this.#returned.push(emptied(plane));
  }

  #start(): Promise<ControlPlane> {
    const plane = ControlPlane.start({ resettable: true });
    this.#started.push(plane);
    return plane;
  }
}

export async function borrow(port: number, request: Request = {}): Promise<Loan> {
  const socket = connect(port, '127.0.0.1');
  socket.write(lineOf(request));
  const answer = (await readLine(socket)) as Omit<Loan, 'stop'> | { error: string };
  if ('error' in answer) throw new Error(answer.error);
  return {
    ...answer,
    stop: async () => {
      await once(socket.end(), 'close');
    },
  };
}

async function emptied(plane: ControlPlane): Promise<ControlPlane | undefined> {
  try {
    await plane.reset();
    return plane;
  } catch {
    await plane.stop();
    return undefined;
  }
}

const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;

async function readLine(socket: Socket): Promise<unknown> {
  const [line] = (await once(createInterface(socket), 'line')) as [string];
  return JSON.parse(line);
}
