import { DEMO_MODEL } from '../api/model.ts';
import type { Recipe } from '../api/training.ts';
import { pose } from '../data/pose.ts';
import type { Problem } from '../data/problem.ts';
import { DEMO_TEMPLATES } from '../demo/templates.ts';
import type { Prompt } from '../engine/contract.ts';
import type { Rubric } from '../rewards/thinking.ts';

export const TEMPLATES = {
  system:
    'Work the problem out step by step between <think> and </think>. ' +
    'Then give only the final answer between <answer> and </answer>. For a choice, give its letter.',
  reply: '<think>\n{reasoning}\n</think>\n<answer>{answer}</answer>',
  memory:
    '\n\nThese earlier attempts at this problem were flawed.\n{mistakes}\n' +
    'Solve the problem afresh and avoid their errors. Do not mention them or refer to them.',
  mistake: '\nFlawed attempt:\n{mistake}\n',
  judge:
    'You are a strict examiner. Read the problem and the reasoning, then rate the reasoning itself, ' +
    'not the answer that it would lead to.\n\nProblem:\n{question}\n\nReasoning:',
  /** Read once for a whole group, where `criterion` is read five times for each path. */
  rubric: 'Reasoning is rated from 1 (poor) to 5 (excellent) on each of these points.\n{points}\n\n',
  criterion: '\n\nReply with one digit, 1 to 5, for its {name}',
  names: {
    logicalSoundness: 'logic',
    correctReasoning: 'correctness',
    errorIdentification: 'rigour',
    languageConsistency: 'language',
    redundancy: 'brevity',
  },
  criteria: {
    logicalSoundness: 'each step follows from the steps before it.',
    correctReasoning: 'its facts, methods and calculations are valid.',
    errorIdentification: 'it is free of fallacies, wrong steps and unsupported assumptions.',
    languageConsistency: 'it keeps to one language throughout.',
    redundancy: 'it has no repetition and no needless steps.',
  },
};

/** Everything that a model is shown, from the built-in templates and the spec's own. */
export class Prompts {
  readonly #templates: typeof TEMPLATES;

  constructor(spec: Pick<Recipe, 'model' | 'prompts'>) {
    this.#templates = { ...TEMPLATES, ...(spec.model.source === DEMO_MODEL && DEMO_TEMPLATES), ...spec.prompts };
  }

  plain(problem: Problem): Prompt {
    return { system: this.#templates.system || undefined, user: pose(problem) };
  }

  withMistakes(problem: Problem, mistakes: { text: string }[]): Prompt {
    const prompt = this.plain(problem);
    if (mistakes.length === 0) return prompt;
    const listed = mistakes.map(({ text }) => fill(this.#templates.mistake, { mistake: text })).join('');
    return { ...prompt, user: [...prompt.user, { text: fill(this.#templates.memory, { mistakes: listed }) }] };
  }

  /** The reply that the cold start teaches. */
  reply(reasoning: string, answer: string): string {
    return fill(this.#templates.reply, { reasoning, answer });
  }

  /** No fewer than the tokens that the judge reads beside the question and the reasoning. */
  get rubricBytes(): number {
    const { opening, criteria } = this.#judging();
    return Buffer.byteLength(opening) + Math.max(...Object.values(criteria).map((text) => Buffer.byteLength(text)));
  }

  rubric(problem: Problem): Rubric {
    const { opening, criteria } = this.#judging();
    const user = opening
      .split(/(\{question\})/)
      .flatMap((text) => (text === '{question}' ? pose(problem) : text ? [{ text }] : []));
    return { prompt: { user, direct: true }, criteria };
  }

  /** The rubric goes first, unless each criterion is spelled out where it is asked for. */
  #judging(): { opening: string; criteria: Rubric['criteria'] } {
    const { rubric, judge, criterion, criteria, names } = this.#templates;
    const keys = Object.keys(criteria) as (keyof typeof criteria)[];
    const points = keys.map((key) => `${names[key]}: ${criteria[key]}`).join('\n');
    return {
      opening: (criterion.includes('{criterion}') ? '' : fill(rubric, { points })) + judge,
      criteria: Object.fromEntries(
        keys.map((key) => [key, fill(criterion, { criterion: criteria[key], name: names[key] })]),
      ),
    };
  }
}

/** One pass, so that braces inside a value stay text. */
function fill(template: string, values: Record<string, string>): string {
  const known = new Map(Object.entries(values));
  return template.replace(/\{(\w+)\}/g, (whole, name: string) => known.get(name) ?? whole);
}
