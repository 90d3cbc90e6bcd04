import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { generatedFiles } from '../../scripts/generate.ts';
import { schemaOf } from '../../src/api/crd.ts';
import { API_VERSION } from '../../src/api/resource.ts';
import { recipe, spec as specSchema } from '../../src/api/training.ts';
import { checkManifest } from '../../src/cli/manifest.ts';
import { pathOf } from '../../src/kube/objects.ts';
import { packagePath } from '../../src/system/package.ts';
import { ApiServer } from '../support/api-server.ts';

const CHART = packagePath('charts/pso-operator');
const RUNS = pathOf('psotrainings', 'default');
const BASE = { model: { source: 'org/model' }, dataset: { source: 'org/data' }, stageI: {} };
const resource = (name, spec) => ({ apiVersion: API_VERSION, kind: 'PSOTraining', metadata: { name }, spec });

let server;
beforeAll(async () => (server = await ApiServer.start()));
afterAll(() => server?.stop());

/** Each field of the schema as a path, with values on and around its bounds. */
function edits(schema, path = []) {
  const { minimum, maximum, maxLength, type, properties = {}, additionalProperties, items } = schema;
  const near = (bound) => (bound === undefined ? [] : [bound - 1, bound, bound + 0.5, bound + 1]);
  const texts = ['a', 'http://a/b', '500Gi', '1.5', '{mistakes}{question}{criterion}', 'A b', ''];
  const long = maxLength
    ? [maxLength, maxLength + 1].flatMap((length) => ['a'.repeat(length), '😀'.repeat(length)])
    : [];
  const fitting = { string: texts, boolean: [true, false], object: [{}], array: [[]], number: [0.5], integer: [2] }[
    type
  ] ?? [...texts, 0.5, 1];
  const values = [...(schema.enum ?? fitting), ...near(minimum), ...near(maximum), ...long];
  return [
    ...(path.length > 0 ? [{ path, values }] : []),
    ...Object.entries(properties).flatMap(([name, field]) => edits(field, [...path, name])),
    ...(additionalProperties ? edits(additionalProperties, [...path, 'cpu']) : []),
    ...(items ? edits(items, [...path, 0]) : []),
  ];
}

function withValue(target, [key, ...rest], value) {
  if (key === undefined) return value;
  const copy =
    typeof key === 'number'
      ? [...(Array.isArray(target) ? target : [])]
      : { ...(target?.constructor === Object && target) };
  copy[key] = withValue(copy[key], rest, value);
  return copy;
}

async function expectAgreement(document) {
  const text = JSON.stringify(document);
  const reply = await server.request('POST', `${RUNS}?dryRun=All&fieldValidation=Strict`, document);
  const offline = await Promise.try(() => checkManifest(JSON.parse(text)).spec).catch((error) => error);
  // The one place where `pso validate` is the stricter.
  if (/ is empty: /.test(offline.message)) return false;
  expect(offline instanceof Error, `${text}\n${reply.body.message}\n${offline.message}`).toBe(reply.status !== 201);
  if (reply.status === 201) expect(offline).toEqual(reply.body.spec);
  return reply.status === 201;
}

test('`pso validate` and the API server accept the same specs, and fill in the same defaults', async () => {
  const junk = fc.constantFrom(null, undefined, true, 'x', 1, [], [1], {}, { unknown: 1 });
  const edit = fc
    .constantFrom(...edits(schemaOf(specSchema)))
    .chain(({ path, values }) =>
      fc.tuple(fc.constant(path), fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 4 }, junk)),
    );
  const full = { ...BASE, coldStart: {}, stageII: {}, evaluation: { datasets: [{ source: 'org/test' }] } };
  let accepted = 0;
  const agree = fc.asyncProperty(
    fc.constantFrom(BASE, full),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    async (base, changes) => {
      accepted += await expectAgreement(
        resource(
          'run',
          changes.reduce((spec, [path, value]) => withValue(spec, path, value), base),
        ),
      );
    },
  );
  await fc.assert(agree, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1000) });
  expect(accepted).toBeGreaterThan(100);
});

test.each([
  { stageI: undefined },
  { dataset: undefined },
  { stageI: { steps: 1, epochs: 1 } },
  { deterministic: true, stageI: { maxStaleness: 1 } },
  { stageII: { judge: { source: 'a', endpoint: { url: 'http://a', model: 'a' } } } },
  { rollout: { replicas: 0 }, learner: { gpus: 2 } },
  { rollout: { replicas: 0 }, learner: { replicas: 2 } },
  { storage: { claimName: 'mine', size: '1Gi' } },
])('both refuse %j', async (change) => {
  expect(await expectAgreement(resource('run', { ...BASE, ...change }))).toBe(false);
});

// https://github.com/ray-project/kuberay/issues/2845
test('both take the same names', async () => {
  const names = {
    'qwen2.5-vl': true,
    '7b': true,
    ['n'.repeat(63)]: true,
    ['n'.repeat(64)]: false,
    Run: false,
    a_b: false,
    'a.-b': false,
  };
  for (const [name, isValid] of Object.entries(names))
    expect(await expectAgreement(resource(name, BASE))).toBe(isValid);
});

test('both take the same labels', async () => {
  const labels = [{ 'kueue.x-k8s.io/queue-name': 'Team_a.1' }, { a: '' }, { 'a b': 'c' }, { a: 'org/model' }, { a: 1 }];
  const verdicts = labels.map((it) =>
    expectAgreement({ ...resource('run', BASE), metadata: { name: 'run', labels: it } }),
  );
  expect(await Promise.all(verdicts)).toEqual([true, true, false, false, false]);
});

test('no field of the recipe can be changed, added or removed, and the workload can', async () => {
  await server.must('POST', RUNS, resource('fixed', { ...BASE, coldStart: {} }));
  const patch = (spec) => server.request('PATCH', `${RUNS}/fixed`, { spec });
  const changes = {
    model: { lora: {} },
    dataset: { limit: 5 },
    seed: 1,
    deterministic: true,
    prompts: {},
    coldStart: null,
    stageI: { learningRate: 0.1 },
    stageII: {},
    evaluation: { datasets: [{ source: 'a' }] },
  };
  expect(Object.keys(changes)).toEqual(Object.keys(recipe.shape));
  for (const [field, value] of Object.entries({ ...changes, storage: { claimName: 'other' } })) {
    expect((await patch({ [field]: value })).body.message).toMatch(
      new RegExp(`spec.${field}\\S*: Forbidden: cannot change`),
    );
  }
  expect((await patch({ suspend: true, learner: { gpus: 8, resources: { limits: { cpu: 0.5 } } } })).status).toBe(200);
});

test('a recipe can be mended after Preparing has failed, and not after it has succeeded', async () => {
  await server.must('POST', RUNS, resource('mended', BASE));
  const startTime = '2027-01-01T00:00:00Z';
  let seed = 0;
  const editWhen = async (phase, record) => {
    const phases = [{ name: 'Preparing', startTime, attempts: 1, failures: 0, ...record }];
    await server.must('PATCH', `${RUNS}/mended/status`, { status: { phase, conditions: [], phases } });
    return (await server.request('PATCH', `${RUNS}/mended`, { spec: { seed: ++seed } })).status;
  };
  expect(await editWhen('Preparing')).toBe(422);
  expect(await editWhen('Failed')).toBe(200);
  expect(await editWhen('Failed', { completionTime: startTime })).toBe(422);
});

test('`kubectl apply` names a mistyped field, and `kubectl explain` describes a real one', async () => {
  const mistyped = JSON.stringify(resource('typo', { ...BASE, stageI: { step: 1 } }));
  await expect(server.run('kubectl', ['apply', '-f', '-'], mistyped)).rejects.toThrow(
    'unknown field "spec.stageI.step"',
  );
  expect(await server.run('kubectl', ['explain', 'pso.spec.stageII.thinkingWeight'])).toContain('Lambda');
});

// https://github.com/ray-project/kuberay/issues/410
test('install.yaml goes in with a plain `kubectl apply`, and its operator may read no Secret but its own', async () => {
  await server.run('kubectl', ['apply', '--filename', packagePath('manifests/install.yaml')]);
  const { spec } = (await server.must('GET', '/apis/apps/v1/namespaces/pso-system/deployments/pso-operator')).spec
    .template;
  await server.must('POST', `${pathOf('pods', 'pso-system')}?dryRun=All`, { metadata: { name: 'restricted' }, spec });
  const can = (...what) =>
    server
      .run('kubectl', ['auth', 'can-i', ...what, '--as=system:serviceaccount:pso-system:pso-operator'])
      .catch(({ stdout }) => stdout);
  expect(await can('get', 'secrets/pso-operator-key', '--namespace=pso-system')).toBe('yes');
  expect(await can('get', 'secrets', '--namespace=default')).toBe('no');
  expect(await can('delete', 'persistentvolumeclaims')).toBe('no');
});

test('the chart refuses a mistyped value, and renders its optional parts', async () => {
  const render = (values) => server.run('helm', ['template', 'pso', CHART, `--set=${values}`]);
  await expect(render('image.regsitry=a')).rejects.toThrow('regsitry');
  const all = await render(
    'serviceMonitor.enabled=true,dashboard.enabled=true,image.registry=example.com/team/,image.tag=7',
  );
  for (const part of [
    'kind: ServiceMonitor',
    'pso_run_reward',
    '"example.com/team/pso-operator:7"',
    'aggregate-to-edit',
  ]) {
    expect(all).toContain(part);
  }
  const dated = await server.run('helm', ['template', 'pso', CHART, '--set-json=image.tag=20270101']);
  expect(dated).toContain('"pso-operator:20270101"');
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  expect(await render('replicas=2')).toContain(`"pso-operator:${version}"`);
});

test('each generated file is what `npm run generate` would write', async () => {
  const stale = Object.entries(await generatedFiles()).filter(
    ([path, text]) => readFileSync(packagePath(path), 'utf8') !== text,
  );
  expect(stale.map(([path]) => path)).toEqual([]);
});
