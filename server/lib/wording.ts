export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** Adds a note to the structured output, for clients that do not show the text. */
export function withNote<Output extends object>(output: Output, note: string | undefined): Output & { note?: string } {
  return note ? { ...output, note } : output;
}

export function noteLine(note: string | undefined): string {
  return note ? `\n[${note}]` : '';
}

/** Without line breaks, or characters that steer a terminal or reorder text. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();
}

/** The start of a text, with no half of a character at the cut. */
export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** The end of a text, likewise. */
export function endOf(text: string, most: number): string {
  return text.length > most ? `…${text.slice(1 - most).replace(/^[\udc00-\udfff]/, '')}` : text;
}
