/**
 * The engine's verbs. Each is `POST /<verb>` with a JSON body and the run's secret in `x-pso-token`.
 * `engine/pso_engine/contract.py` is generated from this file.
 *
 * A failure is a 4xx or 5xx with a `failure` body. On SIGTERM an engine that trains goes on serving, so that the
 * coordinator can save, until `exit` or ten seconds without any call; any other engine exits at once.
 */
import { z } from 'zod';

/** Encoded bytes within a file on the run's volume: upright, RGB, and within the model's pixel limit. */
export const image = z.object({
  file: z.string(),
  offset: z.int(),
  length: z.int(),
  width: z.int(),
  height: z.int(),
  /** Of the bytes in the user's dataset. Equal values mean equal pictures. */
  sha256: z.string(),
});

/** Text is only ever text: the spelling of a special token inside it is not that token. */
export const part = z.union([z.object({ text: z.string() }), z.object({ image })]);

/** One user turn. The engine applies the model's chat template, with the generation prompt. */
export const prompt = z.object({
  system: z.string().optional(),
  user: z.array(part),
  /** The reply starts with its answer, even in a model that would think first. */
  direct: z.boolean().optional(),
});

export const tokenized = z.object({ ids: z.array(z.int()), expanded: z.array(z.int()) });

export const path = z.object({
  /** Ends with the end token, unless truncated. */
  tokens: z.array(z.int()),
  /** The sampler's, for each token, at the sampling temperature (1 when greedy). */
  logprobs: z.array(z.number()),
  /** Without the end token. */
  text: z.string(),
  truncated: z.boolean(),
});

export const completion = z.object({
  /** Give `tokens`, or `text`, which the engine tokenizes and closes with the end token. */
  tokens: z.array(z.int()).optional(),
  text: z.string().optional(),
  /** The advantage, or for cross-entropy a weight. Default 1. */
  weight: z.number().optional(),
  samplerLogprobs: z.array(z.number()).optional(),
  /** The learner's, before this batch's first update. Default: the current ones, detached. */
  oldLogprobs: z.array(z.number()).optional(),
});

export const group = z.object({ prompt, completions: z.array(completion) });

/** Every loss is a plain sum over tokens or pairs. `step` divides, so groups can be sent as they arrive. */
export const loss = z.union([
  /** Sum over tokens of −weight · log p. */
  z.object({ kind: z.literal('crossEntropy') }),
  /**
   * Sum over tokens of −w · min(r·A, clip(r, 1 ± clip)·A) + klCoefficient · k3(reference, policy),
   * where r = p / p_old, and w = min(p_old / p_sampler, mismatchCap) carries no gradient.
   */
  z.object({
    kind: z.literal('policyGradient'),
    temperature: z.number(),
    clip: z.number(),
    klCoefficient: z.number(),
    mismatchCap: z.number(),
  }),
  /** Each group is [chosen, rejected]. Sum over groups of DPO's loss on summed log-probabilities. */
  z.object({ kind: z.literal('preference'), beta: z.number() }),
]);

export const lora = z.object({ rank: z.int(), alpha: z.number() });

export const training = z.object({
  freezeVision: z.boolean(),
  /** Whether the losses will need the reference: the policy as loaded from `policy`, frozen. */
  reference: z.boolean(),
  seed: z.int(),
  betas: z.array(z.number()),
  weightDecay: z.number(),
  microBatchTokens: z.int().optional(),
  gradientCheckpointing: z.boolean().optional(),
  /** A folder written by `save`, to continue from. */
  checkpoint: z.string().optional(),
});

/** Sums since the last `step`. Those that the loss does not compute are 0. */
export const totals = z.object({
  loss: z.number(),
  tokens: z.number(),
  kl: z.number(),
  clippedTokens: z.number(),
  /** Of |log p_old − log p_sampler| over tokens. */
  mismatch: z.number(),
  /** Of beta · (chosen log-ratio − rejected log-ratio) over pairs. */
  margin: z.number(),
});

export const failure = z.object({
  kind: z.enum(['Invalid', 'WrongVersion', 'NonFinite', 'OutOfMemory', 'DiskFull', 'Internal']),
  message: z.string(),
});

const nothing = z.object({});
const folder = { model: z.string(), maxPixels: z.int(), trustRemoteCode: z.boolean() };

export const verbs = {
  /** Answers at once, whatever else is running. */
  status: {
    request: nothing,
    reply: z.object({
      /** SIGTERM has arrived. */
      terminating: z.boolean(),
      /** How long pending work has gone without finishing a pass or a decoding step. 0 when idle. */
      stalledSeconds: z.number(),
      /** Seconds spent so far inside each verb's work. */
      busySeconds: z.record(z.string(), z.number()),
      peakMemoryBytes: z.number(),
    }),
  },
  /** Writes random weights beside a folder's config.json. */
  initialize: { request: z.object({ model: z.string(), seed: z.int() }), reply: nothing },
  /** Reads no weights. Refuses, by name, a model that cannot be trained or has only pickled weights. */
  describe: {
    request: z.object(folder),
    reply: z.object({
      contextTokens: z.int(),
      /** The processor leaves alone a picture whose sides are multiples of this; 1 where it always resizes. */
      imageGrid: z.int(),
      /** How a prompt ends, which is where a reply goes on from. */
      promptEnding: z.string(),
    }),
  },
  /** Token counts, pictures expanded. Reads no weights and no pixels. A string is the reason why the prompt is unusable. */
  measure: {
    request: z.object({ ...folder, prompts: z.array(prompt), texts: z.array(z.string()) }),
    reply: z.object({ prompts: z.array(z.union([z.int(), z.string()])), texts: z.array(z.int()) }),
  },
  /** What another sampler, such as vLLM, must know to draw from the learner's distribution. Reads no weights. */
  vocabulary: {
    request: z.object(folder),
    reply: z.object({
      stops: z.array(z.int()),
      /** Never sampled. */
      banned: z.array(z.int()),
      contextTokens: z.int(),
      /** The image processor's `size`, within `maxPixels`. Empty for a text model. */
      pictureSize: z.record(z.string(), z.int()),
    }),
  },
  /** `ids` has one placeholder for each picture, and `expanded` is what the learner reads. Reads no weights. */
  tokenize: {
    request: z.object({ ...folder, prompts: z.array(prompt), texts: z.array(z.string()) }),
    reply: z.object({ prompts: z.array(tokenized), texts: z.array(z.array(z.int())) }),
  },
  detokenize: {
    request: z.object({ ...folder, paths: z.array(z.array(z.int())) }),
    reply: z.object({ texts: z.array(z.string()) }),
  },
  /** Replaces whatever was loaded. A judge with the policy's path is the frozen reference. */
  load: {
    request: z.object({
      policy: z.string().optional(),
      judge: z.string().optional(),
      /** Names the weights that result; `sample` must ask for the same. */
      version: z.int(),
      lora: lora.optional(),
      training: training.optional(),
      maxPixels: z.int(),
      trustRemoteCode: z.boolean(),
      /** Each `sample` and `score` call is computed alone, with deterministic kernels. */
      deterministic: z.boolean(),
    }),
    reply: nothing,
  },
  /** One group. Calls that overlap are batched. Path i depends on `seed` and i, not on what else is in the batch. */
  sample: {
    request: z.object({
      prompt,
      count: z.int(),
      /** 0 is greedy. There is no top-k, top-p or penalty. */
      temperature: z.number(),
      maxNewTokens: z.int(),
      seed: z.int(),
      version: z.int(),
    }),
    reply: z.object({ promptTokens: z.int(), paths: z.array(path) }),
  },
  /**
   * The judge's next-token distribution, renormalised over `labels`, for each user turn `prompt + branch + suffix`.
   * One pass computes the prompt once and each branch once.
   */
  score: {
    request: z.object({
      prompt,
      branches: z.array(z.string()),
      suffixes: z.array(z.string()),
      labels: z.array(z.string()),
    }),
    reply: z.object({ probabilities: z.array(z.array(z.array(z.number()))) }),
  },
  /** The policy's log-probability of each token, by group and completion. */
  logprobs: {
    request: z.object({ groups: z.array(group), temperature: z.number() }),
    reply: z.object({ logprobs: z.array(z.array(z.array(z.number()))) }),
  },
  /** Adds the loss's gradient to what has been accumulated. Returns the completion tokens that it covered. */
  accumulate: { request: z.object({ groups: z.array(group), loss }), reply: z.object({ tokens: z.int() }) },
  /**
   * Divides the gradient by `divisor`, clips it, takes an AdamW step and names the weights `version`.
   * With nothing accumulated only the name changes. NonFinite leaves weights and optimizer as they were.
   */
  step: {
    request: z.object({ divisor: z.number(), learningRate: z.number(), maxGradNorm: z.number(), version: z.int() }),
    reply: z.object({ gradNorm: z.number(), totals }),
  },
  /** Writes trained weights and optimizer, flushed to disk, into an existing folder. Accumulated gradients are left out. */
  save: { request: z.object({ folder: z.string() }), reply: nothing },
  /** Writes a plain Hugging Face folder at `<folder>/model`, and with LoRA a peft one at `<folder>/adapter`. */
  export: { request: z.object({ folder: z.string() }), reply: nothing },
  /** Makes the current weights available at `GET /weights`, until the next `publish`. */
  publish: { request: nothing, reply: nothing },
  /** Fetches the published weights from the learner at `url`, and checks their version and checksum. */
  take: { request: z.object({ url: z.string(), version: z.int() }), reply: z.object({ bytes: z.number() }) },
  /**
   * As `take`, but into safetensors in `folder`: the trained tensors, or with `lora` a peft adapter for `model`.
   * Until the next `load`, later calls update the same files in place.
   */
  mirror: {
    request: z.object({
      url: z.string(),
      version: z.int(),
      folder: z.string(),
      model: z.string(),
      lora: lora.optional(),
    }),
    reply: z.object({ bytes: z.number() }),
  },
  exit: { request: nothing, reply: nothing },
};

export type Verb = keyof typeof verbs;
export type Request<V extends Verb> = z.output<(typeof verbs)[V]['request']>;
export type Reply<V extends Verb> = z.output<(typeof verbs)[V]['reply']>;
export type Image = z.output<typeof image>;
export type Part = z.output<typeof part>;
export type Prompt = z.output<typeof prompt>;
export type Tokenized = z.output<typeof tokenized>;
export type Path = z.output<typeof path>;
export type Group = z.output<typeof group>;
export type Loss = z.output<typeof loss>;
