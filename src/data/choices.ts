/** Multiple choice: the options, however they are written, and which of them the answer means. */
import { excerpt, isRecord, RowError, structured, textOf, type Cells } from './row.ts';

export interface Option {
  /** What the dataset calls it, which is not its letter here if an earlier option is missing. */
  label: string;
  text: string;
}

export const letterOf = (index: number): string => String.fromCharCode(65 + index);

const LETTERED = /^(?:\(([A-Z])\)[.:]?|([A-Z])[.):])\s*(.*)$/s;
const COLUMN_PREFIXES = ['', 'option_', 'choice_', 'option', 'choice'];

/** From a cell: a list, an object by letter, ARC's `{label, text}`, or lettered lines. */
export function optionsIn(cell: unknown, emptyOption = ''): Option[] {
  const value = structured(cell);
  if (Array.isArray(value)) return withoutLetters(value.map((item) => textOf(item) || emptyOption));
  if (isRecord(value)) {
    const { label, text } = value;
    const pairs = Array.isArray(label) && Array.isArray(text) ? label.map((key, at) => [key, text[at]]) : null;
    return (pairs ?? Object.entries(value)).map(([key, item]) => ({ label: textOf(key), text: textOf(item) }));
  }
  const text = textOf(value);
  if (/^(|nan|none|null)$/i.test(text)) return [];
  const listed = listedOptions(text);
  if (listed?.last && !listed.before) return listed.options;
  throw new RowError(`has options that are not a list (${excerpt(text)}): write them as ["first", "second"]`);
}

/** From columns A, B, C…, or option_a… or option_1…, and the names of those columns. */
export function optionColumns(cells: Cells): (Option & { column: string })[] {
  for (const prefix of COLUMN_PREFIXES) {
    const numbered = prefix !== '' && cells.has(`${prefix}1`) && !cells.has(`${prefix}0`);
    if (!numbered && !(cells.has(`${prefix}a`) && cells.has(`${prefix}b`))) continue;
    const all = Array.from({ length: 26 }, (_, index) => {
      const column = prefix + (numbered ? index + 1 : letterOf(index).toLowerCase());
      return { column, label: letterOf(index), text: textOf(cells.get(column)) };
    });
    // A row may leave an option out, but a column such as Q is not the next one after D.
    const has = (at: number): boolean => cells.has(all[at]?.column ?? '?');
    const end = all.findIndex((_, at) => prefix === '' && !has(at) && !has(at + 1));
    return all.filter((_, at) => has(at) && (end < 0 || at < end));
  }
  return [];
}

/** Letters come off only if every option has its own, since "A. thaliana" alone is not lettered. */
function withoutLetters(texts: string[]): Option[] {
  const parts = texts.map((text) => LETTERED.exec(text));
  const lettered = parts.every((part, index) => (part?.[1] ?? part?.[2]) === letterOf(index));
  return texts.map((text, index) => ({
    label: letterOf(index),
    text: lettered ? parts[index]![3] || letterOf(index) : text,
  }));
}

/** Options that a text lists on lines of their own; `last` if nothing follows them. */
export function listedOptions(text: string): { before: string; options: Option[]; last: boolean } | undefined {
  if (!/^[ \t]*\(?B[.):]/m.test(text)) return undefined;
  const lines = text.split('\n');
  const parts = lines.map((line) => LETTERED.exec(line.trim()));
  const labelAt = (line: number): string | undefined => parts[line]?.[1] ?? parts[line]?.[2];
  const start = lines.findLastIndex((_, line) => labelAt(line) === 'A');
  if (start < 0) return undefined;
  const options: Option[] = [];
  let line = start;
  for (; line < lines.length && (labelAt(line) === letterOf(options.length) || !lines[line]!.trim()); line++) {
    const label = labelAt(line);
    if (label) options.push({ label, text: parts[line]![3] || label });
  }
  const last = line === lines.length;
  // A later letter means that an option ran over several lines, and where it ends is a guess.
  const broken = parts.some((_, later) => later >= line && labelAt(later) === letterOf(options.length));
  if (options.length < 2 || broken) return undefined;
  return { before: lines.slice(0, start).join('\n').trim(), options, last };
}

/** The letter, or letters ("A, C"), of the options that `answer` means. Undefined if it means none. */
export function answerLetters(answer: string, options: Option[], answerIs?: 'letter' | 'text'): string | undefined {
  const byLabel = labelled(answer, options);
  const byText = spelled(answer, options);
  if (!byLabel || !byText || byLabel === byText) return byLabel ?? byText;
  if (answerIs) return answerIs === 'letter' ? byLabel : byText;
  throw new RowError(
    `has the answer ${excerpt(answer)}, which is both option ${byLabel} and the text of option ${byText}: ` +
      'give its position in a column named answer_index, counted from 0',
  );
}

function labelled(answer: string, options: Option[]): string | undefined {
  const find = (label: string): number => options.findIndex((one) => one.label.toLowerCase() === label.toLowerCase());
  const [, bracketed, dotted, rest] = LETTERED.exec(answer) ?? [];
  const withText = rest && options[find(bracketed ?? dotted!)]?.text === rest;
  const labels = withText ? [bracketed ?? dotted!] : answer.split(',').map((one) => one.replace(/[()\s]|\.$/g, ''));
  const found = [...new Set(labels.map(find))].sort((a, b) => a - b);
  return found.includes(-1) ? undefined : found.map(letterOf).join(', ');
}

function spelled(answer: string, options: Option[]): string | undefined {
  const exact = options.findIndex(({ text }) => text === answer);
  const index = exact >= 0 ? exact : options.findIndex(({ text }) => text.toLowerCase() === answer.toLowerCase());
  return index < 0 ? undefined : letterOf(index);
}
