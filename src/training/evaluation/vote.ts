import { finalAnswer, grade } from '../../rewards/grade.ts';
import { mean } from '../../system/mean.ts';

export interface Ballot {
  /** Undefined where the path gave none. */
  answer: string | undefined;
  correct: boolean;
}

/** Whether two final answers say the same, as 0.5 and 1/2 do. */
export function sameAnswer(one: string, other: string): boolean {
  return one === other || grade({ reference: one, response: other });
}

/** Tells whether a path is wrong in the way that one of the remembered `mistakes` was. */
export function repeatsOneOf(mistakes: string[], choices?: string[]): (path: Ballot) => boolean {
  const remembered = mistakes.flatMap((text) => finalAnswer(text, choices) ?? []);
  return ({ answer, correct }) => !correct && answer !== undefined && remembered.some((one) => sameAnswer(one, answer));
}

/**
 * The chance that the most common answer is right, were ties broken at random. A path with no answer has no vote.
 * Answers are grouped without the reference, which would otherwise pool the right ones and flatter the vote.
 */
export function majorityVote(ballots: Ballot[]): number {
  const camps: { answer: string; votes: boolean[] }[] = [];
  for (const [answer, alike] of Map.groupBy(ballots, (ballot) => ballot.answer)) {
    if (answer === undefined) continue;
    const votes = alike.map((ballot) => ballot.correct);
    const camp = camps.find((other) => sameAnswer(other.answer, answer));
    if (camp) camp.votes.push(...votes);
    else camps.push({ answer, votes });
  }
  const most = Math.max(...camps.map((camp) => camp.votes.length));
  return mean(camps.filter((camp) => camp.votes.length === most).flatMap((camp) => camp.votes));
}
