/** Which of a row's cells hold its pictures. */
import { NO_PICTURES } from '../../api/dataset.ts';
import type { Exchange } from '../conversation.ts';
import type { Fields } from '../fields.ts';
import { isBlank, isRecord, RowError, structured, textOf } from '../row.ts';

const PICTURE_NAME = /^data:image\/|^[^\n]{1,300}\.(png|jpe?g|webp|gif|tiff?|avif)(['"]\])?$/i;

/** The cells of each picture: one, or the frames to stitch. */
export function picturesOf(fields: Fields, exchange: Exchange): unknown[][] {
  const { layout, row } = fields;
  if (layout.columns.images[0] === NO_PICTURES) return [];
  if (layout.textIf && textOf(row.cells.get(layout.textIf[0])) === layout.textIf[1]) return [];
  const filled = (value: unknown): boolean => itemsOf(value).length > 0;
  const inColumn = itemsOf(fields.cell('images', filled));
  const stills = inColumn.length > 0 ? inColumn : [...numberedPictures(fields), ...itemsOf(exchange.pictures)];
  const frames = itemsOf(fields.cell('frames', filled));
  const pictures = [...stills.map((cell) => [cell]), ...(frames.length > 0 ? [frames] : [])];
  if (pictures.length > 0) return pictures;
  if (layout.picturePath) return [[layout.picturePath.replace('{id}', () => fields.key('id'))]];
  assertNoneOverlooked(fields);
  return [];
}

function numberedPictures(fields: Fields): unknown[] {
  const columns = [...fields.row.cells.keys()].filter((column) => /^image_?\d+$/.test(column));
  for (const column of columns) fields.use(column, 'images');
  columns.sort((a, b) => a.length - b.length || a.localeCompare(b));
  return columns.flatMap((column) => itemsOf(fields.row.cells.get(column)));
}

export function itemsOf(cell: unknown): unknown[] {
  const empty = (item: unknown): boolean =>
    isBlank(item) ||
    (typeof item === 'string' && /^(nan|none|null|n\/a)$/i.test(item)) ||
    (Object.getPrototypeOf(item) === Object.prototype && Object.values(item as object).every(isBlank));
  return [structured(cell)].flat(2).filter((item) => !empty(item));
}

/** A question about a picture that is not shown would train without any error. */
function assertNoneOverlooked({ layout, row }: Fields): void {
  const { images, frames } = layout.columns;
  if (layout.name !== 'plain' || [...images, ...frames].some((column) => row.cells.has(column))) return;
  for (const [column, cell] of row.cells) {
    if (![cell].flat().some(looksLikePicture) || Object.values(layout.columns).flat().includes(column)) continue;
    throw new RowError(`has a picture in the unknown column ${column}: set columns.images to it, or to ${NO_PICTURES}`);
  }
}

function looksLikePicture(item: unknown): boolean {
  return typeof item === 'string' ? PICTURE_NAME.test(item) : isRecord(item) && 'bytes' in item && 'path' in item;
}
