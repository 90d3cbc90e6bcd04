import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { provision } from '../../toolchain/provision.js';
import { listeningOn } from '../scale/processes.ts';
import { SHORT_COLD_START, TestRun } from '../support/run.ts';

const shapes = (limit, source = 'demo://shapes') => ({ source, limit });
const stage = { steps: 4, batchSize: 4, learningRate: 3e-4, maxNewTokens: 16 };
const evaluation = { datasets: [shapes(12)], samples: 2, maxNewTokens: 16 };
const python = async (script, ...args) =>
  JSON.parse((await execa(join(provision('engine-cpu'), 'python'), ['-c', script, ...args])).stdout);

/** The bytes of each tensor in a safetensors file whose name matches. */
function tensors(folder, pattern) {
  const file = readFileSync(join(folder, 'model.safetensors'));
  const start = 8 + Number(file.readBigUInt64LE());
  const entries = Object.entries(JSON.parse(file.toString('utf8', 8, start))).filter(([name]) => pattern.test(name));
  expect(entries.length).toBeGreaterThan(0);
  return Object.fromEntries(
    entries.map(([name, { data_offsets: at }]) => [name, file.toString('hex', start + at[0], start + at[1])]),
  );
}

describe('a run with every phase', () => {
  const judged = [];
  let withLogprobs = true;
  const judge = createServer((request, response) => {
    void json(request).then((body) => {
      judged.push(body);
      const top_logprobs = [
        { token: '5', logprob: Math.log(0.3) },
        { token: ' 3', logprob: Math.log(0.1) },
        { token: '10', logprob: Math.log(0.2) },
        { token: '1e-1', logprob: Math.log(0.1) },
        { token: 'The', logprob: Math.log(0.3) },
      ];
      response.end(
        JSON.stringify({
          choices: [{ message: { content: 'The' }, logprobs: withLogprobs ? { content: [{ top_logprobs }] } : null }],
        }),
      );
    });
  });
  const run = new TestRun({
    model: { source: 'demo://tiny-vl', freezeVision: false },
    dataset: shapes(8),
    coldStart: { ...SHORT_COLD_START, dataset: shapes(200) },
    stageI: { ...stage, steps: 8, maxStaleness: 1, updatesPerStep: 2 },
    evaluation: { ...evaluation, everySteps: 4, thinking: true },
  });
  const exposed = [];
  let printed;

  beforeAll(async () => {
    await new Promise((resolve) => judge.listen(0, '127.0.0.1', resolve));
    run.spec.stageII = {
      ...stage,
      judge: { endpoint: { url: `http://127.0.0.1:${judge.address().port}/v1`, model: 'judge' } },
    };
    const finished = run.start();
    await run.until(() => run.lines('metrics.jsonl').at(-1)?.phase === 'StageI');
    for (const [host, port] of process.platform === 'linux'
      ? Object.values(run.processes()).flatMap(listeningOn)
      : []) {
      exposed.push([
        host,
        (await fetch(`http://127.0.0.1:${parseInt(port, 16)}/status`, { method: 'POST', body: '{}' })).status,
      ]);
    }
    const { stdout, stderr, exitCode } = await finished;
    expect(exitCode, stderr).toBe(0);
    printed = stdout;
  }, 300_000);
  afterAll(() => judge.close());

  const steps = (phase) => run.lines('metrics.jsonl').filter((record) => record.phase === phase);

  test("leaves each phase's model and accuracy, and prints them", () => {
    const { phase, evaluations } = run.json('summary.json');
    expect([phase, ...evaluations.map(({ model }) => model)]).toEqual([
      'Succeeded',
      'Input',
      'ColdStart',
      'StageI',
      'StageII',
    ]);
    expect(run.digest('model/model.safetensors')).toBe(run.digest('stage-ii/model/model.safetensors'));
    expect(run.lines('predictions/StageII-0.jsonl')).toHaveLength(12);
    expect(printed).toMatch(/StageII[^]*report\.html/);
  });

  test.runIf(process.platform === 'linux')('listens on loopback only, and answers nobody without its secret', () => {
    expect(exposed).toEqual(Array.from({ length: 4 }, () => ['0100007F', 401]));
  });

  test('samples one step ahead with maxStaleness, and validates on time', () => {
    expect(steps('StageI')[2].mismatch).toBeGreaterThan(100 * steps('StageI')[0].mismatch);
    expect(
      steps('StageI')
        .filter(({ validation }) => validation)
        .map(({ step }) => step),
    ).toEqual([4, 8]);
  });

  test("takes an endpoint's expected score over the digits, and shows it the picture but no answer", () => {
    expect(steps('StageII')[0].rewards.thinking).toBeCloseTo(0.875 * steps('StageII')[0].rewards.format, 1);
    expect(judged.every((body) => JSON.stringify(body).includes('data:image/png'))).toBe(true);
    expect(judged.filter((body) => /<answer>/.test(JSON.stringify(body)))).toEqual([]);
  });

  test('refuses, while preparing, an endpoint that returns no log-probabilities', async () => {
    withLogprobs = false;
    const { stderr } = await new TestRun({ ...run.spec, coldStart: undefined }).start();
    expect(stderr).toMatch(/pso: spec.stageII.judge.endpoint returns no top log-probabilities/);
  });

  test('is not repeated when run again, and not overwritten by another spec', async () => {
    const before = run.digest('metrics.jsonl');
    expect(await run.finish()).toBe(printed);
    const { exitCode, stderr } = await run.start({ seed: 1 });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('holds a run with a different spec.seed')]);
    expect(run.digest('metrics.jsonl')).toBe(before);
  });

  describe("followed by Praxis-VLM's recipe", () => {
    const seeing = join(run.output, 'cold-start/model');
    const praxis = (model) =>
      new TestRun({
        model: { source: seeing, ...model },
        prompts: { system: '' },
        stageI: { ...stage, dataset: shapes(16), groupSize: 5, rewards: { tag: 0.5 } },
        stageII: {
          ...stage,
          algorithm: 'GRPO',
          dataset: shapes(16, 'demo://shapes-text'),
          groupSize: 5,
          rewards: { format: 0.8, length: 0.5 },
        },
        evaluation,
        rollout: { replicas: 0 },
        learner: { gpus: 0 },
      });

    test('keeps the vision weights bit for bit, which change when unfrozen', async () => {
      const frozen = praxis({});
      await frozen.finish();
      expect(tensors(join(frozen.output, 'model'), /visual/)).toEqual(tensors(seeing, /visual/));
      expect(tensors(join(frozen.output, 'model'), /lm_head/)).not.toEqual(
        tensors(join(frozen.output, 'stage-i/model'), /lm_head/),
      );
      expect(tensors(join(run.output, 'stage-i/model'), /visual/)).not.toEqual(tensors(seeing, /visual/));
      const pictures = (phase) =>
        frozen
          .lines('examples.jsonl')
          .filter((one) => one.phase === phase)
          .map(({ problem }) => problem.images.length);
      expect([new Set(pictures('StageI')), new Set(pictures('StageII'))]).toEqual([new Set([1]), new Set([0])]);
      expect(frozen.json('summary.json').evaluations.map(({ model }) => model)).toEqual(['Input', 'StageI', 'StageII']);
    });

    test("leaves a LoRA adapter that, in stock peft, gives the merged model's log-probabilities on a picture", async () => {
      const lora = praxis({ lora: { rank: 4 } });
      await lora.finish({ evaluation: undefined });
      cpSync(join(lora.output, 'stage-ii/adapter'), join(lora.folder, 'adapter'), { recursive: true });
      const [changed, apart] = await python(
        `import json, sys, peft, PIL.Image, transformers as t
base, adapter, merged = sys.argv[1:]
inputs = t.AutoProcessor.from_pretrained(merged)(text="<|vision_start|><|image_pad|><|vision_end|>How many", images=PIL.Image.new("RGB", (84, 84), "red"), return_tensors="pt")
load = t.AutoModelForImageTextToText.from_pretrained
before, adapted, after = (m(**inputs).logits.log_softmax(-1) for m in (load(base), peft.PeftModel.from_pretrained(load(base), adapter), load(merged)))
print(json.dumps([(adapted - before).abs().max().item(), (adapted - after).abs().max().item()]))`,
        join(lora.output, 'stage-i/model'),
        join(lora.folder, 'adapter'),
        join(lora.output, 'model'),
      );
      expect(changed).toBeGreaterThan(1e-2);
      expect(apart).toBeLessThan(1e-4);
    });
  });
});

test('a reward endpoint that fails costs none of the steps before it', async () => {
  let calls = 0;
  const endpoint = createServer((_, response) => response.writeHead(++calls > 2 ? 404 : 200).end('{"scores": [1, 0]}'));
  await new Promise((resolve) => endpoint.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => endpoint.close());
  const customRewards = [{ name: 'style', url: `http://127.0.0.1:${endpoint.address().port}` }];
  const run = new TestRun({
    model: { source: 'demo://tiny-vl' },
    dataset: shapes(8),
    stageI: { ...stage, batchSize: 1, groupSize: 2, customRewards },
    rollout: { replicas: 0 },
  });
  expect((await run.start()).stderr).toMatch(/StageI failed\. Custom reward "style".*HTTP 404/);
  expect(run.lines('metrics.jsonl').map(({ step }) => step)).toEqual([1, 2]);
});

describe('bad input ends in one sentence', () => {
  const spec = { model: { source: 'demo://tiny-vl' }, dataset: shapes(8), stageI: stage };
  const sentence = async (run) => {
    const { exitCode, stderr } = await run.start();
    expect(exitCode).toBe(1);
    return stderr
      .split('\n')
      .filter((line) => !line.startsWith('Preparing'))
      .join('\n');
  };

  test.each([
    ['a wrong field', { stageI: { step: 3 } }, /^pso: .*spec\.stageI\.step\b.*$/],
    ['a missing model', { model: { source: './nowhere' } }, /^pso: spec\.model: \S+nowhere does not exist\.$/],
    [
      'a missing dataset',
      { dataset: { source: 'none.jsonl' } },
      /^pso: spec\.dataset: \S+none\.jsonl does not exist\.$/,
    ],
    [
      'a GPU that is not there',
      { learner: { gpus: 1 } },
      /^pso: spec\.learner asks for 1 GPU and this machine has none\..*$/,
    ],
  ])('for %s', async (_, change, expected) => {
    expect(await sentence(new TestRun({ ...spec, ...change }))).toMatch(expected);
  });

  test('for an output folder that holds a model of your own, which is left alone', async () => {
    const run = new TestRun(spec);
    mkdirSync(join(run.output, 'model'), { recursive: true });
    writeFileSync(join(run.output, 'model/mine'), '');
    expect(await sentence(run)).toMatch(/^pso: \S+model exists and is not from a run\..*$/);
    expect(readdirSync(join(run.output, 'model'))).toEqual(['mine']);
  });
});
