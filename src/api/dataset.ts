import { z } from 'zod';
import { count } from './rule.ts';

export const DEMO_DATASET = 'demo://shapes';
export const MAX_UNUSABLE_SHARE = 0.05;
/** As `columns.images`, it leaves every picture out. */
export const NO_PICTURES = 'none';

const column = z.string().min(1).max(256);

export const dataset = z.strictObject({
  source: z.string().min(1).max(1024).describe(`A Hub id, a file, a folder, pvc://claim/path, or ${DEMO_DATASET}.`),
  split: z.string().min(1).max(256).optional().describe('Default: train for training, test for evaluation.'),
  config: z.string().min(1).max(256).optional().describe('The configuration of a Hub dataset that has several.'),
  revision: z.string().min(1).max(256).optional().describe('A Hub branch, tag or commit. Preparing pins the commit.'),
  columns: z
    .strictObject({
      id: column.optional().describe('A stable row id.'),
      question: column.optional().describe('The question.'),
      context: column.optional().describe('Text that goes before the question.'),
      answer: column.optional().describe('The reference answer.'),
      answerIndex: column.optional().describe("The right option's position, counted from 0."),
      choices: column.optional().describe('The list of options.'),
      images: column.optional().describe(`One picture or a list of them. ${NO_PICTURES}: the text alone.`),
      frames: column.optional().describe('A list of video frames, stitched into one picture.'),
      reasoning: column.optional().describe('A worked trace, for the cold start.'),
      category: column.optional().describe('Evaluation reports accuracy by this column.'),
      description: column.optional().describe('The picture described in words.'),
    })
    .optional()
    .describe('Which column holds what, for a layout that is not recognised.'),
  imageFolder: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe("Where picture paths start, if not in the dataset's folder: a path or pvc://claim/path."),
  filter: z
    .record(z.string(), z.array(z.string().max(256)).max(64))
    .optional()
    .describe('Keep rows whose column has one of the listed values.'),
  limit: count(1, 100_000_000).optional().describe('Keep the first rows that pass the filter.'),
  maxUnusableShare: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe(`Unusable rows are skipped up to this share; past it the run fails. Default: ${MAX_UNUSABLE_SHARE}.`),
});

export type DatasetSpec = z.output<typeof dataset>;
