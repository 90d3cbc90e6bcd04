import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { API_VERSION } from '../../src/api/resource.ts';
import { packagePath } from '../../src/system/package.ts';
import { ApiServer } from '../support/api-server.ts';

const path = `/apis/${API_VERSION}/namespaces/team/psotrainings`;
let server: ApiServer;

const pso = (...args: string[]) =>
  execa(process.execPath, [packagePath('src/cli/main.ts'), ...args], {
    reject: false,
    env: { PATH: server.bin, HOME: server.folder, KUBECONFIG: server.kubeconfig },
  });

beforeAll(async () => {
  server = await ApiServer.start();
  await server.must('POST', '/api/v1/namespaces', { metadata: { name: 'team' } });
  const spec = { model: { source: 'demo://tiny-vl' }, dataset: { source: 'demo://shapes' }, stageI: {} };
  await server.must('POST', path, {
    apiVersion: API_VERSION,
    kind: 'PSOTraining',
    metadata: { name: 'geometry' },
    spec,
  });
});
afterAll(() => server.stop());

test.each([
  [['-n', 'team']],
  [['-n=team']],
  [['-nteam']],
  [['--namespace=team', '--context', 'test']],
  [['-nteam', '--insecure-skip-tls-verify=false']],
])('%j chooses the namespace as it does for kubectl', async (flags) => {
  const { stdout } = await pso('status', 'geometry', ...flags, '-o', 'json');
  expect(JSON.parse(stdout)).toMatchObject({ place: 'namespace team', obstacle: { reason: 'NotSeen' } });
});

test("--kubeconfig brings that file's namespace", async () => {
  const file = await server.writeKubeconfig('team', { token: server.token, namespace: 'team' });
  await pso('suspend', 'geometry', '--no-wait', '--kubeconfig', file);
  expect((await server.must('GET', `${path}/geometry`)).spec.suspend).toBe(true);
});

test.each([
  [['status', 'geometry'], 'no PSOTraining named geometry. Choose another with -n.'],
  [['resume', 'geomtry', '-n', 'team'], 'It has: geometry.'],
  [['status', 'geometry', '--context', 'other'], 'other'],
  [['logs', 'geometry', '-n', 'team', '--as', 'guest'], 'User "guest" cannot get'],
  [['download', 'geometry', '-n', 'team'], 'has not started'],
  [['download', 'pvc://data/x', '-n', 'team'], 'no claim named data'],
  [['download', 'pvc://data/x', '/dev/null/x', '-n', 'team'], 'cannot write /dev/null/x'],
  [['memory', 'pvc://data/x', '-n', 'team'], 'name its image with --image'],
  [['status', '--insecure-skip-tls-verify=false', 'geometry'], 'no PSOTraining named geometry'],
])('pso %j ends in one clear line', async (args, message) => {
  const { exitCode, stderr } = await pso(...args);
  expect([exitCode, stderr.split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
});
