export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** A note in the structured form too, for clients that show nothing else. */
export function withNote<Output extends object>(output: Output, note: string | undefined): Output & { note?: string } {
  return note ? { ...output, note } : output;
}

export function noteLine(note: string | undefined): string {
  return note ? `\n[${note}]` : '';
}
