export interface Reply {
  /** One think block, then one answer block, neither empty, with only whitespace around them. */
  wellFormed: boolean;
  /** What a judge may see: the think block's content, never an answer block's. Empty without a think block. */
  reasoning: string;
  /** The content of the only answer block outside the reasoning. */
  answer: string | undefined;
}

export const TAGS = ['<think>', '</think>', '<answer>', '</answer>'] as const;

const TAG = /(<\/?(?:think|answer)>)/;
/** Enough pieces to tell a reply with exactly four tags from one with more. */
const PIECES = 11;

export function parseReply(text: string): Reply {
  return { wellFormed: isWellFormed(text), reasoning: reasoningOf(text), answer: answerBlock(afterThinking(text)) };
}

/** The part of a reply that may be graded: its answer block, or else all that follows the reasoning. */
export function conclusionOf(text: string): string {
  const after = afterThinking(text);
  return after.includes('answer>') && TAG.test(after) ? (answerBlock(after) ?? '') : after;
}

function isWellFormed(text: string): boolean {
  const shape = text.split(TAG, PIECES).map((piece, index) => (index % 2 ? piece : piece.trim() && 'text'));
  return shape.join('') === '<think>text</think><answer>text</answer>';
}

function reasoningOf(text: string): string {
  const start = text.indexOf('<think>');
  const end = text.indexOf('</think>', start);
  const insideAnswer = text.lastIndexOf('<answer>', start) > text.lastIndexOf('</answer>', start);
  if (start < 0 || end < 0 || insideAnswer) return '';
  return text
    .slice(start + '<think>'.length, end)
    .split(TAG, 1)[0]!
    .trim();
}

/** Some chat templates open the think block themselves, so a lone closing tag ends the reasoning too. */
function afterThinking(text: string): string {
  const end = text.lastIndexOf('</think>');
  const after = end < 0 ? text : text.slice(end + '</think>'.length);
  // Reasoning may speak of the tags, as the system prompt does. An answer block before it is a second answer.
  const outside = text.slice(0, Math.max(0, Math.min(end, text.indexOf('<think>')))) + after;
  const answeredTwice = outside.indexOf('<answer>') !== outside.lastIndexOf('<answer>');
  return answeredTwice || after.includes('<think>') ? '' : after;
}

function answerBlock(text: string): string | undefined {
  const [, open, content, close, , extra] = text.split(TAG, PIECES);
  return open === '<answer>' && close === '</answer>' && extra === undefined ? content?.trim() || undefined : undefined;
}

/** A number or letter at the point where a path was cut off is not its answer. */
export function isFinished({ text, truncated }: { text: string; truncated: boolean }): boolean {
  return !truncated || text.includes('</answer>');
}
