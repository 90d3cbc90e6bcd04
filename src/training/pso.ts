import type { MemorySpec, StageIISpec } from '../api/stages.ts';
import type { Problem } from '../data/problem.ts';
import type { ReplayMemory } from '../memory/replay-memory.ts';
import type { MistakeRecord, StepRecord } from '../output/records.ts';
import { finalAnswer } from '../rewards/grade.ts';
import { mean } from '../system/mean.ts';
import type { Algorithm, Sampler } from './algorithm.ts';
import { repeatsOneOf } from './evaluation/vote.ts';
import { samplingFigures, widestExample, type Pair, type RewardedGroup } from './figures.ts';
import { bestAgainstWorst, preferChosen, sampleAndScore } from './pairs.ts';

type StageII = Sampler<StageIISpec> & { memory: Pick<ReplayMemory, 'lowest' | 'remember'> };
type Explored = RewardedGroup & { replayed: MistakeRecord[]; stored: MistakeRecord[]; pair?: Pair };

/** Algorithm 1. The stage's loop is its lines 3 and 4. */
export function pso(run: StageII): Algorithm<Explored> {
  return {
    /** Lines 5 to 11: one problem's preference pair, if its paths differ enough to rank. */
    async explore(problem, step) {
      const mistakes = await run.memory.lowest(problem.id, run.spec.memory.retrieve);
      const replayed = await thoseThatFit(run, problem, mistakes);
      const group = await sampleAndScore(run, problem, run.prompts.withMistakes(problem, replayed), step);
      const stored = failures(group, step, run.spec.memory);
      await run.memory.remember(stored);
      return { ...group, replayed, stored, pair: bestAgainstWorst(group.paths, run.spec.margin) };
    },

    /** Line 12, over the step's pairs. */
    async learn(explored, learner) {
      const loss = await preferChosen(run, explored, learner);
      const groups = await Promise.all(explored);
      return {
        figures: { ...samplingFigures(groups), ...memoryFigures(groups), ...loss },
        example: widestExample(groups),
        mistakes: groups.flatMap(({ stored }) => stored),
      };
    },
  };
}

/** Lines 9 and 10: the paths under the threshold, or by default the lowest of them. */
export function failures(
  { problem, paths }: RewardedGroup,
  step: number,
  { threshold, store }: MemorySpec,
): MistakeRecord[] {
  const failed = paths.filter(({ reward }) => reward < threshold).sort((a, b) => b.reward - a.reward);
  return failed
    .slice(store === 'Lowest' ? -1 : 0)
    .map(({ text, reward }) => ({ problem: problem.id, step, text, reward }));
}

/** Mistakes that would overflow the context are dropped, the mildest first. The question is never cut. */
async function thoseThatFit(run: StageII, problem: Problem, mistakes: MistakeRecord[]): Promise<MistakeRecord[]> {
  for (let kept = mistakes; kept.length > 0; kept = kept.slice(0, -1)) {
    if (await run.rollout.fits(run.prompts.withMistakes(problem, kept), run.spec.maxNewTokens)) return kept;
  }
  return [];
}

function memoryFigures(groups: Explored[]): Partial<StepRecord> {
  const hits = groups.filter(({ replayed }) => replayed.length > 0);
  if (hits.length === 0) return { memoryHitRate: 0 };
  const repeats = hits.flatMap(({ problem, paths, replayed }) => {
    const isRepeat = repeatsOneOf(
      replayed.map(({ text }) => text),
      problem.choices,
    );
    return paths.map(({ text, answer }) =>
      isRepeat({ answer: finalAnswer(text, problem.choices), correct: answer === 1 }),
    );
  });
  return {
    memoryHitRate: hits.length / groups.length,
    memoryFormatRate: mean(hits.flatMap(({ paths }) => paths.map(({ format }) => format))),
    repeatedMistakeRate: mean(repeats),
  };
}
