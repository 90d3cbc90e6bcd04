import { CLAIM_SCHEME } from '../api/claim-address.ts';
import { Layout } from '../output/layout.ts';
import { InputError } from '../system/errors.ts';

/**
 * The output folder that `run` names, or undefined where it names a resource. A word that could be either is the folder
 * if there is one, unless a kubectl flag was given.
 */
export function localOutput(run: string, kubectlFlags: string[]): Layout | undefined {
  const layout = new Layout(run);
  const exists = layout.holdsRun();
  if (isPath(run) && !exists) {
    throw new InputError(
      'NoSuchRun',
      `${run} is not a run's output: it has no summary.json. Name a folder that \`pso run\` wrote.`,
    );
  }
  return exists && (isPath(run) || kubectlFlags.length === 0) ? layout : undefined;
}

export function isPath(run: string): boolean {
  return !run.startsWith(CLAIM_SCHEME) && /^\.|\//.test(run);
}
