import { basename, resolve } from 'node:path';
import { html } from 'hono/html';
import { stringify } from 'yaml';
import type { Notice } from '../plan/protocol.ts';
import { exampleSection } from './examples.ts';
import { folded } from './markup.ts';
import { page } from './page.ts';
import { progressSections } from './progress.ts';
import { resultSections } from './results.ts';
import type { Run } from './run.ts';
import { warningsOf } from './warnings.ts';

function noticesOf(run: Run): Notice[] {
  return [...(run.message ? [{ reason: run.phase, message: run.message }] : []), ...warningsOf(run)];
}

export async function runPage(run: Run): Promise<string> {
  const { record, phase } = run;
  const name = record?.name ?? basename(resolve(run.layout.root));
  return page(name, [
    html`<header>
      <h1>${name} <mark class="${phase}">${phase}</mark></h1>
      ${record && html`<p>${record.recipe.model.source}, seed ${record.recipe.seed}</p>`}
    </header>`,
    noticesOf(run).map(({ reason, message }) => html`<p class="notice"><b>${reason}</b> ${message}</p>`),
    resultSections(run.evaluations),
    progressSections(run.steps),
    await exampleSection(run.layout),
    record && folded('The recipe, with its defaults', html`<pre>${stringify(record.recipe, withoutKeys)}</pre>`),
  ]);
}

/** A report gets passed around, and an endpoint's URL may hold a key. */
function withoutKeys(field: unknown, value: unknown): unknown {
  return field === 'url' ? URL.parse(String(value))?.origin : value;
}
