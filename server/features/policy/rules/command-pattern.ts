import { type Invocation, programOf } from './script.ts';

const SHORT_OPTIONS = /^-[A-Za-z]+$/;

/** Words with `*` for any text. A rule that restricts matches loosely and one that permits strictly, so both err towards caution. */
export class CommandPattern {
  private readonly words: string[];
  private readonly program: string;
  private readonly args: string[];

  constructor(text: string) {
    this.words = text.trim().split(/\s+/);
    this.program = programOf(this.words[0] ?? '');
    this.args = this.words.slice(1, this.words.at(-1) === '*' ? -1 : undefined);
  }

  /** Whether the command starts with exactly these words. */
  starts({ words }: Invocation): boolean {
    return this.words.every((pattern, place) => {
      const word = words[place];
      return word === undefined ? pattern === '*' && place === this.words.length - 1 : fits(pattern, word);
    });
  }

  /**
   * Whether the command runs this program, from any folder, with these operands in this order and these options in any.
   */
  occursIn({ words, wraps }: Invocation): boolean {
    const start = (wraps ? words : words.slice(0, 1)).findIndex((word) => fits(this.program, programOf(word)));
    if (start < 0) return false;
    const args = words.slice(start + 1);
    let next = 0;
    return this.args.every((pattern) => {
      if (pattern.startsWith('-')) return hasOption(args, pattern);
      while (next < args.length) if (fits(pattern, args[next++] as string)) return true;
      return false;
    });
  }
}

function hasOption(args: string[], option: string): boolean {
  if (!SHORT_OPTIONS.test(option)) return args.some((arg) => fits(option, arg) || fits(`${option}=*`, arg));
  const clusters = args.filter((arg) => /^-[A-Za-z]/.test(arg));
  return [...option.slice(1)].every((letter) => clusters.some((cluster) => cluster.includes(letter)));
}

/** Matches without a regular expression, because an agent's long word could make one backtrack for a long time. */
function fits(pattern: string, word: string): boolean {
  if (!pattern.includes('*')) return pattern === word;
  const [head = '', ...pieces] = pattern.split('*');
  const tail = pieces.pop() ?? '';
  if (!word.startsWith(head)) return false;
  let position = head.length;
  for (const piece of pieces) {
    const found = word.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return word.length - tail.length >= position && word.endsWith(tail);
}
