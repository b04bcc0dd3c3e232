// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject

/** No escape sequence is longer. The bound keeps one that never ends from swallowing the output after it. */
export const LONGEST_ESCAPE = 2200;

const ESCAPE =
  /\x1b(?:\[[0-?]{0,100}[ -/]{0,4}[@-~]|[\]PX^_][^\x07\x1b\n]{0,2100}(?:\x07|\x1b\\)|[ -/]{0,4}[0-~])|[\x07\x0e\x0f]/g;
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]{0,100}[ -/]{0,4}|[\]PX^_][^\x07\x1b\n]{0,2100}\x1b?|[ -/]{0,4})$/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const OTHER_CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f]/g;
const CONTROL_PICTURES = 0x2400;
const ESC = 0x1b;

export function withoutEscapes(text: string): string {
  return text.replace(TO_FIRST_COLUMN, '\r').replace(ESCAPE, '');
}

/** Output as a person would read it: no colours, and only the last drawing of a line that was redrawn. */
export function plainText(bytes: Buffer): string {
  let text = withoutEscapes(bytes.toString());
  if (/[\r\x08]/.test(text)) text = text.split('\n').map(lastDrawing).join('\n');
  return text.replace(OTHER_CONTROLS, (control) => String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)));
}

/** Whether the first line of `after` replaces the line that `before` leaves unfinished. */
export function isRedrawn(before: Buffer, after: Buffer): boolean {
  const last = withoutEscapes(before.toString()).slice(-1);
  const newline = after.indexOf('\n');
  const first = withoutEscapes(after.toString('utf8', 0, newline < 0 ? after.length : newline));
  return last !== '\n' && /\r[^\r]/.test(last + first);
}

function lastDrawing(line: string): string {
  const drawing = line.split('\r').findLast(Boolean) ?? '';
  if (!drawing.includes('\b')) return drawing;
  const kept: string[] = [];
  for (const character of drawing) {
    if (character === '\b') kept.pop();
    else kept.push(character);
  }
  return kept.join('');
}

/** How much of `bytes` is left without a last character or escape sequence that has only begun. */
export function wholeLength(bytes: Buffer): number {
  const from = Math.max(0, bytes.length - LONGEST_ESCAPE);
  if (bytes.includes(ESC, from)) {
    const unfinished = UNFINISHED_ESCAPE.exec(bytes.toString('latin1', from));
    if (unfinished) return from + unfinished.index;
  }
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] as number;
    if (isContinuation(byte)) continue;
    const needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return needed > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}
