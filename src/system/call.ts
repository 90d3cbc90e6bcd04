import { Agent, request as open, type IncomingMessage, type RequestOptions } from 'node:http';
import { json, text } from 'node:stream/consumers';

/** Not Authorization, which the API server's pod proxy strips. */
export const TOKEN_HEADER = 'x-pso-token';

// Not undici, which takes 20 MB in each process. The timeout closes idle connections only: a call lasts as long as
// its work does, and hung workers are noticed by their status.
const agent = new Agent({ keepAlive: true, timeout: 30_000 });

export interface Peer {
  url: string;
  token: string;
}

/** The peer answered, with an error. Any other error from `call` means that it could not be reached. */
export class Refusal extends Error {
  readonly status: number;
  readonly body: string;

  constructor(status: number, body: string) {
    super(`HTTP ${status}: ${body.slice(0, 500)}`);
    this.status = status;
    this.body = body;
  }
}

/** A JSON call to another process of the same run. */
export async function call(peer: Peer, path: string, request: unknown, signal?: AbortSignal): Promise<unknown> {
  const headers = { 'content-type': 'application/json', [TOKEN_HEADER]: peer.token };
  const reply = await send(new URL(path, peer.url), { method: 'POST', headers, signal }, JSON.stringify(request));
  if (reply.statusCode !== 200) throw new Refusal(reply.statusCode ?? 0, await text(reply));
  return json(reply);
}

export function isHealthy(url: string): Promise<boolean> {
  return send(new URL('/healthz', url), { signal: AbortSignal.timeout(2000) }).then(
    (reply) => reply.resume().statusCode === 200,
    () => false,
  );
}

function send(url: URL, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    open(url, { ...options, agent }, resolve)
      .on('error', reject)
      .end(body);
  });
}
