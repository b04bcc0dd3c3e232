import { isUtf8 } from 'node:buffer';
import { BerthError } from '../../../protocol/errors.ts';
import { DOCUMENT_NAME } from '../../documents/names.ts';
import { countNewlines } from './lines.ts';

const BOM = '\uFEFF';
const NO_BYTES = Buffer.alloc(0);
const SNIFFED_BYTES = 8000;
// UTF-32LE comes before UTF-16LE, whose mark is the start of its own.
const MARKS: [string, Buffer][] = [
  ['utf-8', Buffer.from([0xef, 0xbb, 0xbf])],
  ['utf-32le', Buffer.from([0xff, 0xfe, 0, 0])],
  ['utf-32be', Buffer.from([0, 0, 0xfe, 0xff])],
  ['utf-16le', Buffer.from([0xff, 0xfe])],
  ['utf-16be', Buffer.from([0xfe, 0xff])],
];

interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const UTF8: Codec = { decode: (bytes) => bytes.toString(), encode: (text) => Buffer.from(text) };

/** How one file's bytes stand for text. Whatever would not survive the way there and back is refused. */
export class TextFormat {
  private constructor(
    readonly encoding: string,
    readonly bom: Buffer,
    readonly codec: Codec,
    private readonly name: string,
  ) {}

  /** For a file that starts with `head`: what its BOM says, else what is named, else UTF-8. */
  static async of(head: Buffer, named: string | undefined, name: string): Promise<TextFormat> {
    const wanted = named === undefined ? undefined : canonical(named);
    const mark = MARKS.find(([, bom]) => bom.equals(head.subarray(0, bom.length)));
    if (mark && (wanted ?? 'utf').startsWith('utf')) return new TextFormat(...mark, await codecOf(mark[0]), name);
    const encoding = wanted ?? 'utf-8';
    return new TextFormat(encoding, NO_BYTES, await codecOf(encoding), name);
  }

  /** For writing `content` afresh. UTF-16 and UTF-32 get a BOM, without which they could not be read back. */
  static async fresh(content: string, named: string | undefined, name: string): Promise<TextFormat> {
    const encoding = canonical(named ?? 'utf-8');
    const bom = MARKS.find(([marked]) => marked === encoding)?.[1];
    const wanted = encoding !== 'utf-8' || content.startsWith(BOM);
    return new TextFormat(encoding, bom && wanted ? bom : NO_BYTES, await codecOf(encoding), name);
  }

  /** The text of a whole file, without its BOM. */
  decodeFile(bytes: Buffer): string {
    const body = bytes.subarray(this.bom.length);
    const text = this.codec.decode(body);
    if (this.codec === UTF8 ? isUtf8(body) : this.codec.encode(text).equals(body)) return text;
    const bad = text.indexOf('\uFFFD');
    throw this.undecodable(bad < 0 ? '' : ` (line ${countNewlines(text, 0, bad) + 1})`);
  }

  encodeFile(text: string): Buffer {
    if (this.bom.length === 0) return this.encode(text);
    return Buffer.concat([this.bom, this.encode(text)]);
  }

  encode(text: string): Buffer {
    const bytes = this.codec.encode(text);
    if (this.codec === UTF8 ? !/\p{Surrogate}/u.test(text) : this.codec.decode(bytes) === text) return bytes;
    const lost = [...new Set(text)].find((character) => this.codec.decode(this.codec.encode(character)) !== character);
    throw new BerthError(
      'E_ENCODING',
      `${JSON.stringify(lost ?? 'The text')} cannot be written to ${this.name} as ${this.encoding}. Leave it out, or write the file in another encoding. Nothing was written.`,
    );
  }

  undecodable(where: string): BerthError {
    return new BerthError(
      'E_ENCODING',
      `${this.name} is not valid ${this.encoding}${where}. read_text_file, edit_text_file and write_text_file take its real encoding, such as encoding: "latin1", "windows-1252" or "shift_jis"; read_bytes shows the bytes.`,
    );
  }
}

/** The format of a file that should be text. Naming an encoding vouches for that. */
export async function formatOfText(head: Buffer, named: string | undefined, name: string): Promise<TextFormat> {
  const format = await TextFormat.of(head, named, name);
  if (named !== undefined || format.bom.length > 0) return format;
  const start = head.subarray(0, SNIFFED_BYTES);
  if (!start.includes(0) && start.toString('latin1', 0, 5) !== '%PDF-') return format;
  throw new BerthError('E_BINARY', `${name} is not a text file. ${readerFor(name, start)}`);
}

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

function readerFor(name: string, start: Buffer): string {
  if (DOCUMENT_NAME.test(name) || start.includes('%PDF-')) return 'read_document gives its text.';
  if (/\.(png|jpe?g|gif|webp|avif|tiff?)$/i.test(name)) return 'read_media_file shows it.';
  return 'read_bytes reads it. If it is text with NUL bytes, name its encoding, such as encoding: "utf-16le".';
}

function canonical(encoding: string): string {
  const name = encoding.trim().toLowerCase();
  const [, bits, order = 'le'] = /^utf[-_ ]?(8|16|32)[-_ ]?(le|be)?$/.exec(name) ?? [];
  return bits ? `utf-${bits}${bits === '8' ? '' : order}` : name;
}

async function codecOf(encoding: string): Promise<Codec> {
  if (encoding === 'utf-8') return UTF8;
  const { default: iconv } = await import('iconv-lite');
  // The library also knows these two, which are not encodings of text.
  if (/^(base64|hex)$/.test(encoding) || !iconv.encodingExists(encoding)) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `"${encoding.slice(0, 100)}" is not a known text encoding. Common ones are utf-8, utf-16le, latin1, windows-1252, shift_jis and gbk.`,
    );
  }
  return {
    decode: (bytes) => iconv.decode(bytes, encoding, { stripBOM: false }),
    encode: (text) => iconv.encode(text, encoding, { addBOM: false }),
  };
}
