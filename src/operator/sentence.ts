/** Someone else's message, fit to stand among ours. */
export function sentence(text: string): string {
  return text.trim().replace(/\.?$/, '.');
}
