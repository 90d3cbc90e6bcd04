/** The one reader of all layouts: a row's cells become a problem, but for its pictures, which are still to be loaded. */
import { answerLetters, letterOf, listedOptions, optionColumns, optionsIn, type Option } from './choices.ts';
import { exchangeIn, type Exchange } from './conversation.ts';
import { bounded, type Fields } from './fields.ts';
import { EXTRA } from './layouts.ts';
import { picturesOf } from './pictures/cells.ts';
import { checkMarks } from './pose.ts';
import type { Problem } from './problem.ts';
import { excerpt, isBlank, isRecord, keyOf, RowError, structured, textOf, type Cells } from './row.ts';
import { fromSpreadsheet, splitSolution, type Solution } from './solution.ts';

export interface Draft extends Omit<Problem, 'images'> {
  /** The cells of each picture: one, or the frames to stitch. */
  pictures: unknown[][];
}

export function draftOf(fields: Fields): Draft {
  const { layout, row } = fields;
  const exchange = exchangeOf(fields);
  const solution = solutionOf(fields, exchange);
  const asked = [fields.text('context'), exchange.question || layout.ask].filter(Boolean).join('\n');
  if (!exchange.question && !layout.ask) throw new RowError('has no question');
  const { question, choices, answer } = withChoices(fields, asked, solution.answer);
  const pictures = picturesOf(fields, exchange);
  checkMarks([question, ...(choices ?? [])].join('\n'), pictures.length, layout.composite);
  return {
    id: fields.key('id'),
    question,
    choices,
    answer,
    pictures,
    reasoning: solution.reasoning || undefined,
    category: fields.text('category') || undefined,
    description: fields.text('description') || undefined,
    layout: layout.name,
    extra: extraOf(row.cells),
  };
}

function exchangeOf(fields: Fields): Exchange {
  const cell = fields.cell('question');
  const exchange = exchangeIn(cell);
  if (!exchange && typeof cell === 'object' && !isBlank(cell) && !(cell instanceof Uint8Array)) {
    throw new RowError('has a question that is neither text nor a list of messages');
  }
  const { question, ...rest } = exchange ?? { question: textOf(cell), reply: '', pictures: [] };
  return { question: bounded(question, 'question'), ...rest };
}

function solutionOf(fields: Fields, exchange: Exchange): Solution {
  const cell = fields.cell('answer');
  const { answer, reasoning } = splitSolution(bounded(cell === undefined ? exchange.reply : replyText(cell), 'answer'));
  const trace = fields.cell('reasoning', (value) => value !== cell && !isBlank(value));
  const worked = bounded(
    trace === undefined ? (cell === undefined ? '' : exchange.reply) : replyText(trace),
    'reasoning',
  );
  return {
    answer,
    reasoning: worked && worked !== answer ? traceOf(worked) : reasoning,
  };
}

/** A trace may be a whole reply, tags and answer included. */
function traceOf(text: string): string {
  const { reasoning } = splitSolution(text);
  return reasoning || (/<answer>|^#### /.test(text) ? '' : text);
}

function replyText(cell: unknown): string {
  const exchange = exchangeIn(cell);
  if (exchange) return exchange.reply;
  // A list of numbers is a vector; a list of texts holds the accepted answers, often just one.
  const list = typeof cell === 'string' && /^\[['"]/.test(cell) ? structured(cell) : cell;
  const texts = Array.isArray(list) && list.every((item) => typeof item === 'string');
  return textOf(texts && new Set(list).size === 1 ? list[0] : cell);
}

type Posed = Pick<Problem, 'question' | 'choices' | 'answer'>;

function withChoices(fields: Fields, asked: string, answer: string): Posed {
  const given = optionsOf(fields);
  const listed = listedOptions(asked);
  const options = given.length > 0 ? given : (listed?.options ?? []);
  const letters = options.length > 0 ? rightOptions(fields, options, answer) : undefined;
  if (!letters) {
    if (!answer || given.length > 0) throw unanswered(answer);
    return { question: asked, answer: openAnswer(fields, answer) };
  }
  const cut = listed?.last && listed.before && listed.options.length === options.length;
  return { question: cut ? listed.before : asked, choices: options.map(({ text }) => text), answer: letters };
}

function openAnswer({ row, layout }: Fields, answer: string): string {
  const list = structured(answer);
  if (!layout.listsAnswers && Array.isArray(list) && list.length > 1 && /^\[\s*['"]/.test(answer)) {
    throw new RowError(`has several answers (${excerpt(answer)}), and a reply is graded against one`);
  }
  return row.delimiter ? fromSpreadsheet(answer, row.delimiter) : answer;
}

function unanswered(answer: string): RowError {
  if (!answer) return new RowError('has no answer');
  const advice = /^\d+$/.test(answer)
    ? ': if it counts the options from 0, name its column in columns.answerIndex'
    : '';
  return new RowError(`has the answer ${excerpt(answer)}, which is no option's letter or text${advice}`);
}

function optionsOf(fields: Fields): Option[] {
  const cell = fields.cell('choices', (value) => !isBlank(value));
  const columns = cell === undefined ? optionColumns(fields.row.cells) : [];
  for (const { column } of columns) fields.use(column, 'choices');
  const options = (cell === undefined ? columns : optionsIn(cell, fields.layout.emptyOption)).filter(
    ({ text }) => text,
  );
  if (options.length > 26) throw new RowError(`has ${options.length} options, and there are 26 letters`);
  return options;
}

function rightOptions(fields: Fields, options: Option[], answer: string): string | undefined {
  const index = fields.key('answerIndex');
  if (!index) return answer ? answerLetters(answer, options, fields.layout.answerIs) : undefined;
  const position = options.findIndex(({ label }) => /^\d+$/.test(index) && label === letterOf(Number(index)));
  if (position < 0)
    throw new RowError(`has the answer index ${excerpt(index)} for ${options.length} options, counted from 0`);
  const stated = options.some(({ text }) => text === answer) && options[position]!.text !== answer;
  if (stated && answer !== letterOf(position)) throw new RowError('has an answer and an answer index that disagree');
  return letterOf(position);
}

/** The Hub's copy of MathVista keeps some of these inside `metadata`. */
function extraOf(cells: Cells): Problem['extra'] {
  const metadata = cells.get('metadata');
  const nested = isRecord(metadata) ? metadata : {};
  const entries = EXTRA.map((column) => [column, keyOf(cells.get(column) ?? nested[column]).slice(0, 1000)] as const);
  const filled = entries.filter(([, value]) => value);
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}
