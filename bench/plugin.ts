// npm run bench:plugin: the cluster commands on a small and a large input, beside what kubectl alone takes.
import { randomBytes } from 'node:crypto';
import { appendFile, chmod, mkdir, mkdtempDisposable, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { API_VERSION } from '../src/api/resource.ts';
import { KIND } from '../src/api/training.ts';
import { visitorPod } from '../src/plugin/visitor-pod.ts';
import { packagePath } from '../src/system/package.ts';
import { setup } from '../test/cluster/install.ts';
import { writeRun } from '../test/report/output-folder.ts';
import { medianSeconds, secondsOf } from './timing.ts';

const CARGO = {
  note: { files: 1, bytes: 1000 },
  pictures: { files: 10_000, bytes: 30_000 },
  model: { files: 2, bytes: 500_000_000 },
};

await setup();
await using scratch = await mkdtempDisposable(join(tmpdir(), 'pso-bench-'));
const folder = scratch.path;
const kubectl = (...args: string[]): Promise<unknown> => execa('kubectl', args, { cwd: folder });
const plugin = (...args: string[]): Promise<{ stdout: string }> =>
  execa(packagePath('bin/pso.js'), args, { cwd: folder });

for (const [name, size] of Object.entries(CARGO)) await copying(name, size);
for (const steps of [10, 5500]) await reading(steps);
await createSharedClaim();
for (const replicas of [0, 64]) await steering(replicas);

async function copying(name: string, { files, bytes }: { files: number; bytes: number }): Promise<void> {
  await mkdir(join(folder, name));
  for (let file = 0; file < files; file++) await writeFile(join(folder, name, `${file}.bin`), randomBytes(bytes));
  const back = async (work: Promise<unknown>): Promise<void> => {
    await work;
    await rm(join(folder, 'back'), { recursive: true });
  };
  console.log(`${files} files of ${bytes} bytes`, {
    upload: await medianSeconds(() => plugin('upload', name, `pvc://bench/${name}`, '--force')),
    'kubectl cp in': await medianSeconds(() => byHand((pod) => kubectl('cp', name, `${pod}:/volume/${pod}`))),
    download: await medianSeconds(() => back(plugin('download', `pvc://bench/${name}`, 'back'))),
    'kubectl cp out': await medianSeconds(() => back(byHand((pod) => kubectl('cp', `${pod}:/volume/${name}`, 'back')))),
  });
  await rm(join(folder, name), { recursive: true });
}

/** What a user without the plugin does: starts a pod on the claim, copies, and deletes it. */
async function byHand(copy: (pod: string) => Promise<unknown>): Promise<void> {
  const pod = `by-hand-${randomBytes(4).toString('hex')}`;
  await create(visitorPod(pod, { claim: 'bench', path: '.', image: 'pso-operator:0.1.0' }, true));
  await kubectl('wait', '--for=condition=Ready', `pod/${pod}`);
  await copy(pod);
  await kubectl('delete', 'pod', pod, '--wait=false');
}

async function reading(steps: number): Promise<void> {
  const output = join(folder, `steps-${steps}`);
  await mkdir(output);
  const layout = await writeRun(output, { steps });
  await mkdir(layout.stage('StageII', 'checkpoints'), { recursive: true });
  for (let step = 1; step <= steps; step++) {
    const mistake = (at: number): string =>
      `${JSON.stringify({ problem: `${step}-${at}`, step, text: 'so '.repeat(700), reward: 0 })}\n`;
    await appendFile(
      layout.stage('StageII', 'memory.jsonl'),
      Array.from({ length: 20 }, (_, at) => mistake(at)).join(''),
    );
  }
  const { stdout: address } = await plugin('upload', output, 'pvc://bench/');
  console.log(`${steps} steps a stage`, {
    report: await medianSeconds(() => plugin('report', address)),
    memory: await medianSeconds(() => plugin('memory', address)),
  });
}

/** The samplers ask for more than the node has, so they exist without running. */
async function steering(replicas: number): Promise<void> {
  const name = `samplers-${replicas}`;
  const spec = {
    model: { source: 'demo://tiny-vl' },
    dataset: { source: 'demo://shapes', limit: 8 },
    stageI: { steps: 1_000_000, batchSize: 1, maxNewTokens: 4 },
    rollout: { replicas, resources: replicas > 0 ? { requests: { cpu: 1000 } } : undefined },
    storage: { claimName: 'shared' },
  };
  await create({ apiVersion: API_VERSION, kind: KIND, metadata: { name }, spec });
  const reached = replicas > 0 ? '{.status.obstacle.reason}=Unschedulable' : '{.status.progress.checkpointStep}';
  await kubectl('wait', `pso/${name}`, `--for=jsonpath=${reached}`, '--timeout=5m');
  console.log(`${replicas} samplers`, {
    status: await medianSeconds(() => plugin('status', name)),
    'kubectl get': await medianSeconds(() => kubectl('get', 'pso,pods', '--output=json')),
    logs: await medianSeconds(() => plugin('logs', name)),
    suspend: (await secondsOf(() => plugin('suspend', name))).toFixed(2),
    resume: (await secondsOf(() => plugin('resume', name))).toFixed(2),
  });
  await kubectl('delete', 'pso', name);
}

/** On one node, a folder does for ReadWriteMany storage, without which no gang larger than the node is made. */
async function createSharedClaim(): Promise<void> {
  const path = join(folder, 'shared');
  await mkdir(path);
  await chmod(path, 0o777);
  const [metadata, storage] = [{ name: 'shared' }, { storage: '10Gi' }];
  const kind = { storageClassName: '', accessModes: ['ReadWriteMany'] };
  await create({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata,
    spec: { ...kind, capacity: storage, hostPath: { path } },
  });
  await create({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata,
    spec: { ...kind, resources: { requests: storage } },
  });
}

function create(object: object): Promise<unknown> {
  return execa({ input: JSON.stringify(object) })`kubectl create --filename=-`;
}
