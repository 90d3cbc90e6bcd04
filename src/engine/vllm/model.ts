import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { mediaType, pictureBytes } from '../../data/pack.ts';
import { Failure, InputError } from '../../system/errors.ts';
import { sum } from '../../system/mean.ts';
import { seedOf } from '../../system/seed.ts';
import type { Engine } from '../client.ts';
import type { Image, Prompt, Reply, Request, Tokenized } from '../contract.ts';
import { onIdlest, type OnIdlest } from '../idlest.ts';
import { optionsOf, type Placement, type Source } from './options.ts';
import { VllmServer, type Choice, type Generate } from './server.ts';

/** What vLLM reports in place of NaN and minus infinity. */
const NOT_FINITE = -9999;
const BAN = -1e9;
const MOST_BANS = 1024;
const NO_FILTERS = { top_k: 0, top_p: 1, min_p: 0, repetition_penalty: 1, presence_penalty: 0, frequency_penalty: 0 };

/** What a pod has for running models. */
export interface Host extends Omit<Placement, 'models'> {
  /** The keeper's. */
  folder: string;
  /** One for each GPU, or one on a CPU. */
  servers: number;
  /** Our engine, on a CPU and with no model loaded. It tokenizes as the learner does, and receives its weights. */
  companion: Engine;
}

type Picture = Generate['content_parts'][number];

/** One model, on a vLLM server for each GPU. */
export class VllmModel {
  readonly source: Source;
  readonly servers: VllmServer[];
  readonly #companion: Engine;
  readonly #vocabulary: Reply<'vocabulary'>;
  readonly #onIdlest: OnIdlest<VllmServer>;
  /** New for every update, as vLLM would otherwise reuse what it cached under the old weights. */
  #weightsName: string | undefined;

  private constructor(source: Source, vocabulary: Reply<'vocabulary'>, servers: VllmServer[], companion: Engine) {
    this.source = source;
    this.servers = servers;
    this.#onIdlest = onIdlest(servers);
    this.#vocabulary = vocabulary;
    this.#companion = companion;
  }

  /** @param models How many will share each GPU. */
  static async start(source: Source, host: Host, models: number): Promise<VllmModel> {
    const vocabulary = await host.companion('vocabulary', source);
    if (vocabulary.banned.length > MOST_BANS) {
      const cause = `${vocabulary.banned.length} rows of its embedding must never be sampled, and vLLM can ban ${MOST_BANS}`;
      throw new InputError('InvalidModel', `vLLM cannot run ${source.model}: ${cause}. Use rollout.engine: Builtin.`);
    }
    const options = optionsOf(source, vocabulary, { cuda: host.cuda, models });
    const starting = Array.from({ length: host.servers }, (_, at) => VllmServer.start(host.folder, at + 1, options));
    return new VllmModel(source, vocabulary, await Promise.all(starting), host.companion);
  }

  /** Reads the weights, or the adapter, that the companion has mirrored into `folder`. */
  async update(folder: string): Promise<void> {
    const [old, name] = [this.#weightsName, randomUUID()];
    const updates = this.servers.map(async (server) => {
      if (!this.source.lora) return server.reloadWeights(folder);
      await server.loadAdapter(name, folder);
      return old && server.unloadAdapter(old);
    });
    await Promise.all(updates);
    this.#weightsName = name;
  }

  async sample({ prompt, count, temperature, maxNewTokens, seed }: Request<'sample'>): Promise<Reply<'sample'>> {
    const { stops, banned, contextTokens } = this.#vocabulary;
    const [tokens] = (await this.#tokenize([prompt])).prompts as [Tokenized];
    const promptTokens = tokens.expanded.length;
    // vLLM refuses several greedy paths.
    const distinct = temperature === 0 ? 1 : count;
    const choices = await this.#onIdlest((server) =>
      this.#generate(server, tokens, picturesOf(prompt, withBytes), {
        n: distinct,
        temperature,
        max_tokens: Math.min(maxNewTokens, contextTokens - promptTokens),
        // Path i gets this plus i, so neighbouring seeds would share paths.
        seed: seedOf(seed),
        logit_bias: Object.fromEntries(banned.map((token) => [token, BAN])),
        stop_token_ids: stops,
        ignore_eos: true,
        logprobs: 0,
      }),
    );
    const paths = Array.from({ length: count }, (_, at) => {
      const { token_ids, logprobs } = choices[at % distinct] as Choice;
      const truncated = !stops.includes(token_ids.at(-1) ?? -1);
      return { tokens: token_ids, logprobs: logprobs.content.map(({ logprob }) => logprob), truncated };
    });
    const spoken = paths.map((path) => (path.truncated ? path.tokens : path.tokens.slice(0, -1)));
    const { texts } = await this.#companion('detokenize', { ...this.source, paths: spoken });
    return { promptTokens, paths: paths.map((path, at) => ({ ...path, text: texts[at] as string })) };
  }

  async score({ prompt, branches, suffixes, labels }: Request<'score'>): Promise<Reply<'score'>> {
    const turns = branches.flatMap((branch) =>
      suffixes.map((suffix) => ({ ...prompt, user: [...prompt.user, { text: branch + suffix }] })),
    );
    const { prompts, texts } = await this.#tokenize(turns, labels);
    const rows = await this.#onIdlest((server) => this.#rateAll(server, prompt, prompts, labelIds(labels, texts)));
    return { probabilities: branches.map(() => rows.splice(0, suffixes.length)) };
  }

  /** The first turn leaves the pictures and the shared start in the server's caches, for the rest. */
  async #rateAll(server: VllmServer, prompt: Prompt, turns: Tokenized[], labels: number[]): Promise<number[][]> {
    const rate = async (turn: Tokenized, pictures: Picture[]): Promise<number[]> => {
      const sampling = { n: 1, temperature: 0, max_tokens: 1, allowed_token_ids: labels, logprobs: labels.length };
      const [choice] = await this.#generate(server, turn, pictures, sampling);
      const top = choice?.logprobs.content[0]?.top_logprobs ?? [];
      return labels.map((label) => sum(top.map((one) => (one.token_id === label ? Math.exp(one.logprob) : 0))));
    };
    const [first, ...rest] = turns;
    if (!first) return [];
    const whole = picturesOf(prompt, withBytes);
    const row = await rate(first, whole);
    const rows = rest.map((turn) =>
      rate(turn, picturesOf(prompt, byName)).catch((error: unknown) => {
        // Other groups' pictures have pushed these out of the cache.
        if (error instanceof InputError) return rate(turn, whole);
        throw error;
      }),
    );
    return [row, ...(await Promise.all(rows))];
  }

  async #generate(
    server: VllmServer,
    { ids, expanded }: Tokenized,
    pictures: Picture[],
    sampling: { n: number } & Record<string, unknown>,
  ): Promise<Choice[]> {
    const { prompt_token_ids: echoed, choices } = await server.generate({
      token_ids: ids,
      content_parts: pictures,
      sampling_params: { ...NO_FILTERS, ...sampling, detokenize: false },
      model: this.source.lora && this.#weightsName,
      cache_salt: this.#weightsName,
    });
    if (!isDeepStrictEqual(echoed, expanded)) {
      const counts = `${echoed.length} tokens against ${expanded.length}`;
      throw new Failure(
        'SamplerMismatch',
        `vLLM reads a prompt differently from the learner (${counts}). Use rollout.engine: Builtin.`,
      );
    }
    const whole = choices.filter(({ finish_reason }) => finish_reason === 'stop' || finish_reason === 'length');
    if (whole.length !== sampling.n) throw new Error(`vLLM finished ${whole.length} of ${sampling.n} paths`);
    if (whole.some(({ logprobs }) => logprobs.content.some(({ logprob }) => logprob <= NOT_FINITE)))
      throw new Failure('NonFinite', "The model's probabilities are not finite: its weights are damaged.");
    return whole.toSorted((a, b) => a.index - b.index);
  }

  #tokenize(prompts: Prompt[], texts: string[] = []): Promise<Reply<'tokenize'>> {
    return this.#companion('tokenize', { ...this.source, prompts, texts });
  }
}

function labelIds(labels: string[], encoded: number[][]): number[] {
  const long = encoded.findIndex((ids) => ids.length !== 1);
  if (long < 0) return encoded.flat();
  throw new InputError('InvalidInput', `The label '${labels[long]}' must be one token for the judge.`);
}

function picturesOf({ user }: Prompt, form: (image: Image) => Picture): Picture[] {
  return user.flatMap((part) => ('image' in part ? form(part.image) : []));
}

function byName({ sha256, width, height }: Image): Picture {
  return { type: 'image_url', uuid: `${sha256}-${width}x${height}` };
}

function withBytes(image: Image): Picture {
  const bytes = pictureBytes(image);
  return { ...byName(image), url: `data:${mediaType(bytes)};base64,${bytes.toString('base64')}` };
}
