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
