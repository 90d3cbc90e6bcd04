import { stringify } from 'yaml';
import { DEMO_DATASET } from '../api/dataset.ts';
import { DEMO_MODEL } from '../api/model.ts';
import { API_VERSION } from '../api/resource.ts';
import { KIND } from '../api/training.ts';

export interface Starter {
  name: string;
  model: string;
  dataset: string;
  evaluation?: string;
}

const REAL = {
  model: `    lora: # Remove it to train every weight, which takes several times the GPU memory.
      rank: 16`,
  stages: `  # coldStart: {epochs: 1} # Fine-tunes first on the rows' worked reasoning, if they have any.
  stageI: # GRPO: rewards right, well-formed answers.
    steps: 100
    batchSize: 16 # Problems in a step.
    groupSize: 8 # Paths sampled for each problem.
    maxNewTokens: 1024
  stageII: # PSO: prefers sound reasoning, and replays each problem's past mistakes.
    epochs: 3 # A mistake is replayed when its problem comes round again.
    batchSize: 16
    maxNewTokens: 1024`,
  learner:
    '  # learner: {gpus: 0} # The CPU, for the smallest models. Default: 1. More than 1 needs a rollout replica.',
};

const DEMO = {
  model: '    freezeVision: false # It starts from random weights, and is too small to learn much more than counting.',
  stages: `  coldStart: # The built-in task teaches it the form of a reply, without which no path earns a reward.
    dataset: {source: '${DEMO_DATASET}', limit: 800}
    steps: 300
    batchSize: 16
    learningRate: 2.0e-3
  stageI: # GRPO: rewards right, well-formed answers.
    steps: 100
    batchSize: 8 # Problems in a step.
    learningRate: 3.0e-4
    maxNewTokens: 24
  stageII: # PSO: prefers sound reasoning, and replays each problem's past mistakes.
    epochs: 3 # A mistake is replayed when its problem comes round again.
    batchSize: 8
    learningRate: 1.0e-4
    maxNewTokens: 24`,
  learner: '  # learner: {gpus: 1} # The demo model runs on the CPU unless told otherwise.',
};

/** A manifest that trains on one GPU, or the demo model on a CPU, with the settings that people change first. */
export function starter({ name, model, dataset, evaluation }: Starter): string {
  const quoted = (text: string): string => stringify(text, { version: '1.1', lineWidth: 0, blockQuote: false }).trim();
  const demo = model === DEMO_MODEL;
  const heldOut = `  evaluation: # Scores the input model and each stage's model on held-out problems.
    datasets:
      - source: ${quoted(evaluation ?? dataset)}${evaluation ? '' : '\n        split: test'}${demo ? '\n    maxNewTokens: 24' : ''}`;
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
${demo ? DEMO.model : REAL.model}
  dataset:
    source: ${quoted(dataset)} # \`pso data check\` shows how a dataset is read.
${demo ? DEMO.stages : REAL.stages}
${evaluation ? heldOut : heldOut.replace(/^ {2}/gm, '  # ')}
  rollout:
    replicas: 0 # The learner samples and judges too. Raise it to give each of those its own GPUs.
${demo ? DEMO.learner : REAL.learner}
  storage:
    size: ${demo ? '1Gi' : '200Gi'} # Holds the model, the data and the checkpoints. It outlives the run.
  # hubTokenSecret: {name: hub, key: token} # For a gated or private model or dataset.
`;
}
