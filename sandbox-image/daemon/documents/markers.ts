/** Formatting that changes what a text says. */
export interface Marks {
  position?: 'sup' | 'sub';
  struck?: boolean;
}

export function marked(text: string, { position, struck }: Marks): string {
  if (!text.trim()) return text;
  const placed = position ? `<${position}>${text}</${position}>` : text;
  return struck ? `~~${placed}~~` : placed;
}

/** Editors split a word into runs at will, and each run was marked by itself. */
export function joinMarks(text: string): string {
  return text.replace(/<\/(sup|sub)><\1>/g, '');
}

/** Stands for something that is not running text, such as `[image: a map]`. */
export function marker(kind: string, detail?: string | null): string {
  const line = detail?.replace(/\s+/g, ' ').trim();
  return line ? `[${kind}: ${line}]` : `[${kind}]`;
}

export function commentMarker(author: string | null | undefined, text: string | undefined): string {
  return marker(author?.trim() ? `comment by ${author.trim()}` : 'comment', text);
}

/** For the formats whose readers give text alone. */
export const TEXT_ONLY =
  '[In this format, superscripts, subscripts, struck-out text, equations, pictures and charts may go unmarked. A copy saved in a newer format shows them.]';
