import { type Form, formsOf, matchesIn } from '../../../sandbox-image/protocol/masking.ts';
import { decodeBasic, encodeBasic } from '../../lib/network/basic-auth.ts';
import type { Swap } from './service.ts';

const TOKEN_CHARACTER = /[\w+/=.~%:\\-]/;

/** As Go and PHP write JSON. Both escape more than JavaScript does. */
function otherJsonForms(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  return [json.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`), json.replaceAll('/', '\\/')];
}

/**
 * What to replace in a reply, longest first. A Basic header that was sent is replaced whole, so that a client which
 * sends its echo back sends a working placeholder.
 */
export function scrubbedForms(swaps: Swap[], sentHeaders: string[] = []): Form[] {
  const forms = swaps.flatMap(({ value, placeholder }) => [
    ...sentHeaders.flatMap((header) => {
      const login = decodeBasic(header);
      if (!login?.includes(value)) return [];
      const [text, mask] = [login, login.replaceAll(value, () => placeholder)].map(encodeBasic) as [string, string];
      return { text: text.slice('Basic '.length), mask: mask.slice('Basic '.length) };
    }),
    ...[value, ...otherJsonForms(value), ...formsOf([{ name: '', value }]).map(({ text }) => text)].map((text) => ({
      text,
      mask: placeholder,
    })),
  ]);
  const distinct = forms.filter(({ text }, index) => text && forms.findIndex((each) => each.text === text) === index);
  return distinct.sort((a, b) => b.text.length - a.text.length);
}

/**
 * Replaces forms in a stream of bytes. It holds back a last word, which may be the start of one, whatever the word is:
 * were only a true start held back, the gap would confirm a guess at the value, letter by letter.
 */
export class Scrubber {
  private held = '';
  private readonly mostHeld: number;
  private readonly wordCharacter: RegExp;

  constructor(private readonly forms: Form[]) {
    this.mostHeld = Math.max(0, ...forms.map(({ text }) => text.length - 1));
    const isToken = forms.every(({ text }) => [...text].every((each) => TOKEN_CHARACTER.test(each)));
    this.wordCharacter = isToken ? TOKEN_CHARACTER : /[^\r\n]/;
  }

  push(chunk: Buffer, isLast = false): Buffer {
    const text = this.held + chunk.toString('latin1');
    let end = text.length;
    while (!isLast && text.length - end < this.mostHeld && end > 0 && this.wordCharacter.test(text.charAt(end - 1)))
      end--;
    let scrubbed = '';
    let done = 0;
    for (const { start, form } of matchesIn(text, this.forms)) {
      if (start >= end) break;
      scrubbed += text.slice(done, start) + form.mask;
      done = start + form.text.length;
    }
    this.held = text.slice(Math.max(done, end));
    return Buffer.from(scrubbed + text.slice(done, Math.max(done, end)), 'latin1');
  }
}

export function scrubText(text: string, forms: Form[]): string {
  return new Scrubber(forms).push(Buffer.from(text, 'latin1'), true).toString('latin1');
}

export async function* scrubStream(source: AsyncIterable<Buffer>, forms: Form[]): AsyncGenerator<Buffer> {
  const scrubber = new Scrubber(forms);
  for await (const chunk of source) yield scrubber.push(chunk);
  yield scrubber.push(Buffer.alloc(0), true);
}
