import { z } from 'zod';

const template = z.string().max(8000);

export const prompts = z.strictObject({
  system: template.optional().describe('The system message. Empty: none.'),
  memory: template
    .regex(/\{mistakes\}/, 'must contain {mistakes}')
    .optional()
    .describe('Follows the question when mistakes are replayed; {mistakes} stands for them.'),
  judge: template
    .regex(/\{question\}/, 'must contain {question}')
    .optional()
    .describe('What the judge reads before the reasoning; {question} stands for the question and its pictures.'),
  criterion: template
    .regex(/\{criterion\}/, 'must contain {criterion}')
    .optional()
    .describe(
      'What the judge reads after the reasoning; {criterion} stands for each of the five. Default: the five are listed before the problem, and named here.',
    ),
});
