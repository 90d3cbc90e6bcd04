/** demo://shapes: count the shapes of two colours in a three-by-three picture. */
import sharp from 'sharp';
import { drawFrom, seedOf, shuffled, type Draw } from '../system/seed.ts';
import { teachersTotal, trace, type Counts } from './teacher.ts';

const COLOURS = ['red', 'green', 'blue'] as const;
const CELL = 28;
const SIDE = 3 * CELL;
const ROWS = { train: 3200, test: 300 };

type Split = keyof typeof ROWS;

interface TextRow {
  id: string;
  question: string;
  answer: string;
  reasoning: string;
  category: string;
}

interface Scene extends TextRow {
  description: string;
  /** For each cell, the index of its shape's colour, or -1. */
  cells: number[];
  draw: Draw;
}

export async function* shapeRows(split: Split): AsyncIterable<TextRow & { description: string; image: Uint8Array }> {
  for (const { cells, draw, ...row } of scenes(split)) yield { ...row, image: await paint(cells, draw) };
}

/** The same problems with the picture put into words, as Praxis-VLM trains. */
export async function* shapeTextRows(split: Split): AsyncIterable<TextRow> {
  for (const { id, question, answer, reasoning, category, description } of scenes(split)) {
    yield { id, question: `${description}\n${question}`, answer, reasoning, category };
  }
}

function* scenes(split: Split): Iterable<Scene> {
  for (let index = 0; index < ROWS[split]; index++) {
    const draw = drawFrom('shapes', split, index);
    const cells = layout(split, draw);
    const all = COLOURS.map((colour, at): [string, number] => [colour, cells.filter((cell) => cell === at).length]);
    const counts = shuffled(all, draw).slice(0, 2) as Counts;
    const [[first, a], [second, b]] = counts;
    yield {
      id: `${split}-${index}`,
      question: `How many ${first} or ${second} shapes?`,
      answer: String(a + b),
      reasoning: trace(counts, teachersTotal(counts, draw)),
      category: [first, second].sort().join(' or '),
      description: `Shapes:${all.map(([colour, count]) => ` ${colour}${count}`).join('')}`,
      cells,
      draw,
    };
  }
}

/** Layouts are split by hash, so no test layout is ever trained on. */
function layout(split: Split, draw: Draw): number[] {
  for (;;) {
    const shapes = COLOURS.flatMap((_, colour) => Array<number>(draw(4)).fill(colour));
    const cells = shuffled([...shapes, ...Array<number>(9 - shapes.length).fill(-1)], draw);
    if ((seedOf(...cells) % 5 === 0) === (split === 'test')) return cells;
  }
}

function paint(cells: number[], draw: Draw): Promise<Buffer> {
  const pixels = Buffer.alloc(SIDE * SIDE * 3);
  for (const [cell, colour] of cells.entries()) {
    if (colour < 0) continue;
    const radius = 8 + draw(4);
    const round = draw(2) === 1;
    const [x, y] = [(cell % 3) * CELL + 12 + draw(4), Math.floor(cell / 3) * CELL + 12 + draw(4)];
    for (let dy = -radius; dy <= radius; dy++) {
      const half = round ? Math.floor(Math.sqrt(radius ** 2 - dy ** 2)) : radius;
      for (let dx = -half; dx <= half; dx++) pixels[((y + dy) * SIDE + x + dx) * 3 + colour] = 255;
    }
  }
  return sharp(pixels, { raw: { width: SIDE, height: SIDE, channels: 3 } })
    .png()
    .toBuffer();
}
