import type { Part } from '../engine/contract.ts';
import { letterOf, listedOptions } from './choices.ts';
import type { Problem } from './problem.ts';
import { RowError } from './row.ts';

/** `<image>` stands for the next picture; `<image1>`, `<image 1>` and `<image_1>` for the first. */
const MARK = /<image(?:[ _]?(\d+))?>/g;

/** The question and its lettered options, unless it lists them itself. */
export function withOptions({ question, choices }: Problem): string {
  const options = choices && listedOptions(question)?.options.length !== choices.length ? choices : [];
  return [question, ...options.map((option, index) => `${letterOf(index)}. ${option}`)].join('\n');
}

/** The question as the model sees it: pictures where their marks were, else first, and lettered options after it. */
export function pose(problem: Problem): Part[] {
  const { images } = problem;
  const text = withOptions(problem);
  const unplaced = new Map(images.entries());
  const parts: Part[] = [];
  let from = 0;
  for (const mark of text.matchAll(MARK)) {
    const index = mark[1] ? Number(mark[1]) - 1 : (unplaced.keys().next().value ?? -1);
    const image = unplaced.get(index);
    // A second mention of a numbered picture stays as words.
    if (!image) continue;
    unplaced.delete(index);
    parts.push({ text: text.slice(from, mark.index) }, { image });
    from = mark.index + mark[0].length;
  }
  const first = Array.from(unplaced.values(), (image) => ({ image }));
  return [...first, ...parts, { text: text.slice(from) }].filter((part) => !('text' in part) || part.text);
}

export function withoutMarks(text: string): string {
  return text.replace(MARK, '').trim();
}

/** Refuses a text that marks a picture which the row does not have. */
export function checkMarks(text: string, pictures: number, composite = false): void {
  if (!text.includes('<image')) return;
  const numbers = Array.from(text.matchAll(MARK), (mark) => Number(mark[1] ?? 0));
  const highest = numbers.reduce((most, number) => Math.max(most, number), 0);
  const marked = Math.max(numbers.filter((number) => number === 0).length, composite ? Math.min(highest, 1) : highest);
  if (marked > pictures) throw new RowError(`marks ${marked} picture${marked > 1 ? 's' : ''} but has ${pictures}`);
}
