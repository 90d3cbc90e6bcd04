import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { serve } from '@hono/node-server';
import { KubeConfig } from '@kubernetes/client-node';
import { Hono } from 'hono';
import pRetry from 'p-retry';
import { KubeClient, tolerate } from '../kube/client.ts';
import { Election } from '../kube/lease.ts';
import { pathOf, type Secret } from '../kube/objects.ts';
import { WorkQueue } from '../kube/queue.ts';
import { until } from '../system/abort.ts';
import { InputError, messageOf } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { Cluster } from './cluster.ts';
import { Links } from './links.ts';
import { Metrics } from './metrics.ts';
import type { Settings } from './objects/settings.ts';
import { Reconciler } from './reconciler.ts';
import { Writer } from './writer.ts';

const RUNS_AT_ONCE = 32;

export interface OperatorOptions {
  /** Of its Lease, and with `-key` of its Secret. */
  name: string;
  /** Empty: all of them. */
  namespaces: string[];
  images: Settings['images'];
  leaseSeconds: number;
  /** For probes and metrics. */
  port?: number;
}

/** Runs until the signal. */
export async function operate(options: OperatorOptions, signal: AbortSignal): Promise<void> {
  const { client, namespace, inCluster } = connect();
  // A pod's operator that is restarted takes its own Lease back at once.
  const identity = inCluster ? hostname() : `${hostname()}_${randomUUID()}`;
  const election = new Election(client, { namespace, name: options.name, identity, seconds: options.leaseSeconds });
  const term = (): AbortSignal => election.term;
  let reconciler: Reconciler | undefined;
  const queue = new WorkQueue(async (key) => {
    if (term().aborted) return undefined;
    const done = metrics.reconciles.startTimer();
    return reconciler?.reconcile(key).finally(done);
  }, RUNS_AT_ONCE);
  const cluster = new Cluster(client, options.namespaces, (key) => queue.add(key));
  const metrics = new Metrics({
    trainings: () => (term().aborted ? [] : cluster.trainings.keys().flatMap((key) => cluster.trainings.get(key))),
    leading: () => !term().aborted,
    queueDepth: () => queue.depth,
  });
  client.onResponse = (method, code) => metrics.requests.inc({ method, code });
  if (options.port !== undefined) {
    const app = new Hono()
      .get('/healthz', (context) => context.text('ok'))
      .get('/readyz', (context) => (reconciler ? context.text('ok') : context.text('not synchronised', 503)))
      .get('/metrics', () => metrics.response());
    const server = serve({ fetch: app.fetch, port: options.port, hostname: inCluster ? undefined : '127.0.0.1' });
    await once(server.unref(), 'listening').catch((cause: unknown) => {
      throw new InputError('PortInUse', `cannot serve on --port ${options.port}: ${messageOf(cause)}`, { cause });
    });
  }

  const starting = Promise.all([sharedKey(client, namespace, `${options.name}-key`, signal), cluster.start(signal)]);
  const [key] = await until(signal, starting).catch(() => []);
  if (!key) return;
  const settings = { images: options.images, key, podNamespace: inCluster ? namespace : undefined };
  const links = new Links({ client, settings, term, onNews: (run) => queue.add(run) });
  reconciler = new Reconciler({ cluster, links, settings, writer: new Writer(cluster, settings, term) });
  log.info({ namespaces: options.namespaces, runs: cluster.trainings.keys().length }, 'watching');
  await election.run(() => cluster.trainings.keys().forEach((run) => queue.add(run)), signal);
}

function connect(): { client: KubeClient; namespace: string; inCluster: boolean } {
  const config = new KubeConfig();
  try {
    config.loadFromDefault();
    // What the library makes up when it finds nothing.
    if (config.getCurrentContext() === 'loaded-context') throw new Error('there is no kubeconfig');
    if (!config.getCurrentCluster()) throw new Error('the kubeconfig has no current context');
  } catch (error) {
    throw new InputError('NoCluster', `Cannot find a cluster: ${messageOf(error)}. Set KUBECONFIG, or run in a pod.`);
  }
  const context = config.getContextObject(config.getCurrentContext());
  return {
    client: new KubeClient(config),
    namespace: context?.namespace ?? 'default',
    inCluster: context?.cluster === 'inCluster',
  };
}

/** The first replica ever to start makes it. Helm does not own it, so a run outlives even an uninstall. */
function sharedKey(client: KubeClient, namespace: string, name: string, signal: AbortSignal): Promise<Buffer> {
  const read = async (): Promise<Buffer> => {
    const body = { metadata: { name }, immutable: true, data: { key: randomBytes(32).toString('base64') } };
    const { data } =
      (await client.request<Secret>('GET', pathOf('secrets', namespace, name)).catch(tolerate(404))) ??
      (await client.request<Secret>('POST', pathOf('secrets', namespace), { body }));
    if (!data?.key) throw new Error(`Secret ${name} has no entry named key`);
    return Buffer.from(data.key, 'base64');
  };
  const onFailedAttempt = ({ error }: { error: Error }): void =>
    log.warn({ cause: error.message }, 'cannot read the key');
  return pRetry(read, { retries: Infinity, minTimeout: 200, maxTimeout: 5000, signal, onFailedAttempt });
}
