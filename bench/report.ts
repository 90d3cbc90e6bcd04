/** How long `pso report` takes to write, and Chromium to draw, the report of a made-up run of the paper's size and ten times it. */
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { packagePath } from '../src/system/package.ts';
import { chartsDrawn, launchBrowser, NO_BROWSER } from '../test/report/browser.ts';
import { writeRun } from '../test/report/output-folder.ts';
import { medianSeconds } from './timing.ts';

await using browser = await launchBrowser();
if (!browser) throw new Error(NO_BROWSER);
const page = await browser.newPage({ offline: true });

for (const steps of [550, 5500]) {
  const layout = await writeRun(await mkdtemp(join(tmpdir(), 'pso-report-')), { steps });
  const file = layout.path('report.html');
  const write = await medianSeconds(() =>
    execa(process.execPath, [packagePath('src/cli/main.ts'), 'report', layout.root]),
  );
  const draw = await medianSeconds(() => page.goto(pathToFileURL(file).href).then(() => chartsDrawn(page)));
  const size = ((await stat(file)).size / 2 ** 20).toFixed(1);
  console.log(`${steps} steps a stage: ${size} MiB, written in ${write} s, every chart drawn in ${draw} s`);
  await rm(layout.root, { recursive: true });
}
