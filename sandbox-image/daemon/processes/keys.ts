import { BerthError } from '../../protocol/errors.ts';

const ESC = '\x1b';
/** Keys that end in a letter, and that a program can switch to another form. */
const CURSOR_KEYS = new Map(Object.entries({ up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' }));
const FIRST_FUNCTION_KEYS = new Map(Object.entries({ f1: 'P', f2: 'Q', f3: 'R', f4: 'S' }));
const NUMBERED_KEYS = new Map(
  Object.entries({
    ...{ insert: 2, delete: 3, del: 3, pageup: 5, pagedown: 6 },
    ...{ f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 },
  }),
);
const CHARACTER_KEYS = new Map(
  Object.entries({ enter: '\r', return: '\r', tab: '\t', escape: ESC, esc: ESC, space: ' ', backspace: '\x7f' }),
);
const MODIFIER = /^(?:(ctrl|control|c|alt|meta|m|shift|s)\s*[+-]\s*|(\^))(?=.)/i;
const [SHIFT, ALT, CONTROL] = [1, 2, 4];
const MODIFIER_BITS: Record<string, number> = { s: SHIFT, a: ALT, m: ALT, c: CONTROL, '^': CONTROL };

/** What an xterm sends for a key such as `Enter`, `ArrowUp`, `Ctrl+C`, `C-c` or `y`. */
export function encodeKey(key: string, applicationKeys: boolean): string {
  let rest = key.trim() || key;
  let modifiers = 0;
  for (let match = MODIFIER.exec(rest); match; match = MODIFIER.exec(rest)) {
    modifiers |= MODIFIER_BITS[match[0].charAt(0).toLowerCase()] ?? 0;
    rest = rest.slice(match[0].length);
  }
  const name = rest
    .toLowerCase()
    .replace(/[ _-]|arrow/g, '')
    .trim();
  const parameter = modifiers ? `;${modifiers + 1}` : '';
  const letter = CURSOR_KEYS.get(name) ?? FIRST_FUNCTION_KEYS.get(name);
  if (letter && modifiers) return `${ESC}[1${parameter}${letter}`;
  if (letter) return `${ESC}${applicationKeys || FIRST_FUNCTION_KEYS.has(name) ? 'O' : '['}${letter}`;
  if (NUMBERED_KEYS.has(name)) return `${ESC}[${NUMBERED_KEYS.get(name)}${parameter}~`;
  if (name === 'tab' && modifiers === SHIFT) return `${ESC}[Z`;

  let character = CHARACTER_KEYS.get(name) ?? rest;
  if ([...character].length !== 1 || (modifiers & CONTROL && !/^[ @-_a-z]$/.test(character))) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `${JSON.stringify(key.slice(0, 40))} is not a key, so nothing was sent. Keys are single characters, Enter, Tab, Escape, Space, Backspace, Delete, Insert, Up, Down, Left, Right, Home, End, PageUp, PageDown and F1 to F12, also as in Ctrl+C, Alt+B or Shift+Tab. Words go in text.`,
    );
  }
  if (modifiers & SHIFT) character = character.toUpperCase();
  if (modifiers & CONTROL) character = String.fromCharCode(character.charCodeAt(0) & 0x1f);
  return modifiers & ALT ? ESC + character : character;
}
