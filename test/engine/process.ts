import { execa } from 'execa';
import getPort from 'get-port';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { connectEngine } from '../../src/engine/client.ts';
import { packagePath } from '../../src/system/package.ts';
import { provision } from '../../toolchain/provision.js';

export const TOKEN = 'the secret of this test';

export function spawnEngine(port: number, env: Record<string, string> = {}) {
  return execa(join(provision('engine-cpu'), 'python'), ['-m', 'pso_engine'], {
    reject: false,
    forceKillAfterDelay: false,
    env: {
      PYTHONPATH: packagePath('engine'),
      OMP_NUM_THREADS: '1',
      PSO_HOST: '127.0.0.1',
      PSO_PORTS: String(port),
      PSO_TOKEN: TOKEN,
      PSO_DEVICE: 'cpu',
      ...env,
    },
  });
}

export async function startEngine(env: Record<string, string> = {}) {
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const child = spawnEngine(port, env);
  await pRetry(() => fetch(`${url}/healthz`), { retries: 1000, factor: 1, minTimeout: 100 });
  return { url, child, call: connectEngine({ url, token: TOKEN }) };
}
