import { connectEngine } from '../engine/client.ts';
import { verbs, type Reply } from '../engine/contract.ts';
import { onIdlest } from '../engine/idlest.ts';
import { vllmEngine } from '../engine/vllm/front.ts';
import { Failure } from '../system/errors.ts';
import { sum } from '../system/mean.ts';
import { serveRun, setting } from '../system/serve.ts';
import { scoreGroup, scoreRequest } from './score.ts';
import type { Judge } from './thinking.ts';

/** A reward pod. It answers `status` and `load` as an engine does, for the judge engines beside it. */
export function serveRewards(): void {
  const token = setting('PSO_TOKEN');
  const ports = (process.env.PSO_JUDGE_PORTS ?? '').split(',').filter(Boolean);
  const builtin = ports.map((port) => connectEngine({ url: `http://127.0.0.1:${port}`, token }));
  const judges = process.env.PSO_VLLM_FOLDER ? [vllmEngine()] : builtin;
  const run = onIdlest(judges);
  const judge: Judge = (request) => {
    if (judges.length === 0) throw new Failure('JudgeFailed', 'This reward pod runs no judge.');
    return run((engine) => engine('score', request));
  };

  serveRun({
    reward: (request) => scoreGroup(scoreRequest.parse(request), judge),
    load: async (request) => {
      await Promise.all(judges.map((engine) => engine('load', verbs.load.request.parse(request))));
      return {};
    },
    status: async () => combine(await Promise.all(judges.map((engine) => engine('status', {})))),
  });
}

function combine(statuses: Reply<'status'>[]): Reply<'status'> {
  return {
    terminating: false,
    stalledSeconds: Math.max(0, ...statuses.map((status) => status.stalledSeconds)),
    busySeconds: { score: sum(statuses.map((status) => status.busySeconds.score ?? 0)) },
    peakMemoryBytes: Math.max(0, ...statuses.map((status) => status.peakMemoryBytes)),
  };
}
