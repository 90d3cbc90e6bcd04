/** From a row's picture cells to `Image`s. Equal pictures are checked and kept once. */
import { hash } from 'node:crypto';
import type { Image } from '../../engine/contract.ts';
import { itemsOf } from './cells.ts';
import type { Appender } from '../pack.ts';
import { excerpt, keyOf, RowError } from '../row.ts';
import type { Selected } from '../select.ts';
import type { Sheet } from '../source.ts';
import { checkSize, contentOf, type PictureFiles } from './load.ts';
import type { Limits, Picture } from './normalize.ts';
import { plainSize } from './plain.ts';
import { isReference, SharedPictures } from './shared.ts';

const MAX_PICTURES = 256;
const VIDEO = /\.(mp4|mov|avi|mkv|webm|mpe?g)$/i;

/** libvips is slow to load, and many datasets never need it. */
let decoder: Promise<typeof import('./normalize.ts')> | undefined;

export interface StoreOptions extends Limits {
  files?: PictureFiles;
  /** Absent: pictures are checked but not kept. */
  pack?: Appender;
  /** A folder with room for a copy of the dataset. */
  scratch: string;
}

export class PictureStore {
  readonly #options: StoreOptions;
  readonly #known = new Map<string, Image | Promise<Image>>();
  readonly #shared = new Map<Sheet, SharedPictures>();
  /** Distinct pictures that were converted or scaled. */
  changed = 0;

  constructor(options: StoreOptions) {
    this.#options = options;
  }

  async images(pictures: unknown[][], from: Selected): Promise<Image[]> {
    const [first] = pictures.flat();
    if (pictures.flat().length > MAX_PICTURES) throw new RowError(`has over ${MAX_PICTURES} pictures or frames`);
    if (from.layout.sharedPictures && pictures.length === 1 && isReference(first)) {
      pictures = itemsOf(await this.#sharedIn(from.sheet).cellOf(keyOf(first))).map((cell) => [cell]);
    }
    const images = [];
    for (const cells of pictures) {
      const frames = [];
      for (const cell of cells) frames.push(await this.#bytes(cell, from.sheet));
      images.push(await this.#image(frames));
    }
    return images;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const shared of this.#shared.values()) await shared.close();
  }

  #sharedIn(sheet: Sheet): SharedPictures {
    if (!this.#shared.has(sheet)) this.#shared.set(sheet, new SharedPictures(sheet, this.#options.scratch));
    return this.#shared.get(sheet)!;
  }

  #bytes(cell: unknown, sheet: Sheet): Uint8Array | Promise<Uint8Array> {
    const content = contentOf(cell);
    if (typeof content !== 'string') {
      checkSize(content.length);
      return content;
    }
    if (VIDEO.test(content))
      throw new RowError(`has a video (${excerpt(content)}): list its frames as pictures instead`);
    return this.#options.files!.read(content, sheet.name);
  }

  #image(frames: Uint8Array[]): Image | Promise<Image> {
    const only = frames.length === 1 ? frames[0] : undefined;
    const sha256 = hash('sha256', only ?? Buffer.concat(frames));
    let image = this.#known.get(sha256);
    if (image) return image;
    const size = only && plainSize(only, this.#options.maxPixels);
    image = size ? this.#keep({ bytes: only, ...size }, sha256) : this.#decode(frames, sha256);
    this.#known.set(sha256, image);
    return image;
  }

  async #decode(frames: Uint8Array[], sha256: string): Promise<Image> {
    const { normalize } = await (decoder ??= import('./normalize.ts'));
    const picture = await normalize(frames, this.#options);
    if (picture.bytes !== frames[0]) this.changed++;
    return this.#keep(picture, sha256);
  }

  #keep({ bytes, width, height }: Picture, sha256: string): Image {
    const { pack } = this.#options;
    return { file: pack?.path ?? '', offset: pack?.append(bytes) ?? 0, length: bytes.length, width, height, sha256 };
  }
}
