import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Member } from '../plan/gang.ts';
import { outcome, syncReply, type Assignment, type Outcome, type Progress } from '../plan/protocol.ts';
import { call } from '../system/call.ts';
import type { LocalGang } from './gang.ts';
import type { LocalMember } from './member.ts';

/** The reason of an attempt that ended through no fault of its own code. */
export const KILLED = 'ProcessKilled';

const SYNC_MS = 200;
/** How long the coordinator gets to say why, once the learner or Redis has died. */
const LAST_WORD_MS = 3000;

/** Here the coordinator shares the engines' memory. Preparing goes without, as it would read datasets a fifth slower. */
const SMALL_HEAP = { NODE_OPTIONS: `--max-semi-space-size=2 ${process.env.NODE_OPTIONS ?? ''}` };

export interface Watcher {
  stop: AbortSignal;
  progress(progress: Progress): void;
  /** A rollout or reward member has died. Returns whether to replace it. */
  lost(message: string): boolean;
}

/** One attempt at a phase: starts its coordinator, keeps it told of the workers, and returns how it ended. */
export async function attempt(gang: LocalGang, members: Member[], job: Assignment, watcher: Watcher): Promise<Outcome> {
  const [head, ...workers] = members as [Member, ...Member[]];
  const file = join(tmpdir(), `pso-outcome-${randomUUID()}`);
  await gang.become(workers);
  const env = { PSO_ASSIGNMENT: JSON.stringify(job), PSO_OUTCOME_FILE: file };
  const coordinator = await gang.start(head, { ...env, ...(job.phase !== 'Preparing' && SMALL_HEAP) });
  try {
    const lost = await supervise(coordinator, gang, job, watcher);
    const said = await readFile(file, 'utf8')
      .then((text) => outcome.parse(JSON.parse(text)))
      .catch(() => undefined);
    if (said && said.reason !== 'LearnerLost') return said;
    const dead = lost ?? gang.workers.find((worker) => !worker.running && worker.member.role === 'learner');
    return dead || !said ? { result: 'Crashed', ...(await obituary(dead ?? coordinator)) } : said;
  } finally {
    await coordinator.kill();
    await rm(file, { force: true });
  }
}

/** Returns when the attempt is over, with the worker whose death ended it, if one did. */
async function supervise(
  coordinator: LocalMember,
  gang: LocalGang,
  job: Assignment,
  watcher: Watcher,
): Promise<LocalMember | undefined> {
  const wanted = gang.workers.map(({ member }) => member);
  const peer = { url: coordinator.urls[0] ?? '', token: gang.token };
  let heardAt = performance.now();
  while (coordinator.running && performance.now() - heardAt < job.hangTimeoutSeconds * 1000) {
    const request = { workers: await gang.ready(), stop: watcher.stop.aborted };
    const reply = await call(peer, '/sync', request, AbortSignal.timeout(5000)).then(
      (body) => syncReply.parse(body),
      () => undefined,
    );
    if (reply) {
      heardAt = performance.now();
      watcher.progress(reply.progress);
      await Promise.all(gang.workers.filter(({ name }) => reply.hung.includes(name)).map((worker) => worker.kill()));
    }
    const fatal = await replaceLost(gang, wanted, watcher);
    await Promise.race([coordinator.ended, sleep(fatal ? LAST_WORD_MS : SYNC_MS)]);
    if (fatal) return fatal;
  }
  return undefined;
}

/** Returns a lost worker that the attempt cannot go on without. */
async function replaceLost(gang: LocalGang, wanted: Member[], watcher: Watcher): Promise<LocalMember | undefined> {
  const lost = gang.workers.filter(({ running }) => !running);
  for (const worker of lost) {
    if (worker.member.role === 'learner' || !watcher.lost((await obituary(worker)).message)) return worker;
  }
  if (lost.length > 0) await gang.become(wanted);
  return undefined;
}

async function obituary(member: LocalMember): Promise<{ reason: string; message: string }> {
  const silent = { how: `${member.member.role} process stopped answering`, killed: false };
  const { how, killed } = member.running ? silent : await member.ended;
  const why = killed
    ? 'it ran out of memory, was killed from outside, or hung for spec.hangTimeoutSeconds'
    : await member.lastWords();
  return {
    reason: killed ? KILLED : 'ProcessLost',
    message: `The ${how}${why ? `: ${why}` : ''} (see ${member.log}).`,
  };
}
