/** `pso report` and `pso memory` run beside a run's data, which is too large to fetch. */
import { RECORDS } from '../output/layout.ts';
import { InputError } from '../system/errors.ts';
import type { Kubectl } from './kubectl.ts';
import { addressOf, operatorImage, outputOf } from './location.ts';
import { visit, type Visitor } from './visitor.ts';

const LIST_RECORDS = `cd "$1" 2>/dev/null || exit 0
for name in ${RECORDS.join(' ')}; do [ ! -e $name ] || echo $name; done`;

export interface Target {
  run: string;
  image?: string;
}

/** Does `work` in a pod that has the `pso` command. */
export async function visitOutput<Result>(
  kubectl: Kubectl,
  { run, image: chosen }: Target,
  work: (visitor: Visitor, records: string[]) => Promise<Result>,
): Promise<Result> {
  const location = await outputOf(kubectl, run);
  const image = chosen ?? location.image ?? (await operatorImage(kubectl));
  if (!image)
    throw new InputError('NoImage', "the operator's Deployment cannot be seen, so name its image with --image.");
  return visit(kubectl, { ...location, image }, async (visitor) => {
    const records = await visitor.sh(LIST_RECORDS, visitor.path);
    if (!records) throw new InputError('NoOutput', `${addressOf(location)} holds no run's output.`);
    return work(visitor, records.split('\n'));
  });
}
