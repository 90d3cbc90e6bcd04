import { stringify } from 'yaml';
import { DEMO_MODEL } from '../api/model.ts';
import { API_VERSION } from '../api/resource.ts';
import { KIND } from '../api/training.ts';

export interface Starter {
  name: string;
  model: string;
  dataset: string;
  evaluation?: string;
}

/** A manifest that trains on one GPU, with the settings that people change first. */
export function starter({ name, model, dataset, evaluation }: Starter): string {
  const quoted = (text: string): string => stringify(text, { version: '1.1', lineWidth: 0, blockQuote: false }).trim();
  const heldOut = `  evaluation: # Scores the input model and each stage's model on held-out problems.
    datasets:
      - source: ${quoted(evaluation ?? dataset)}${evaluation ? '' : '\n        split: test'}`;
  return `# Check it:         pso validate FILE
# Train it here:    pso run FILE
# Or in a cluster:  kubectl apply -f FILE
# Every field:      kubectl explain pso.spec --recursive
apiVersion: ${API_VERSION}
kind: ${KIND}
metadata:
  name: ${quoted(name)}
spec:
  model:
    source: ${quoted(model)}
    lora: # Remove it to train every weight, which takes several times the GPU memory.
      rank: 16
  dataset:
    source: ${quoted(dataset)} # \`pso data check\` shows how a dataset is read.
  stageI: # GRPO: rewards right, well-formed answers.
    steps: 100
    batchSize: 16 # Problems in a step.
    groupSize: 8 # Paths sampled for each problem.
    maxNewTokens: 1024
  stageII: # PSO: prefers sound reasoning, and replays each problem's past mistakes.
    epochs: 3 # A mistake is replayed when its problem comes round again.
    batchSize: 16
    maxNewTokens: 1024
${evaluation ? heldOut : heldOut.replace(/^ {2}/gm, '  # ')}
  rollout:
    replicas: 0 # The learner samples and judges too. Raise it to give each of those its own GPUs.
  # learner: {gpus: 0} # The CPU, for the smallest models. Default: 1. More than 1 needs a rollout replica.
  storage:
    size: ${model === DEMO_MODEL ? '1Gi' : '200Gi'} # Holds the model, the data and the checkpoints. It outlives the run.
  # hubTokenSecret: {name: hub, key: token} # For a gated or private model or dataset.
`;
}
