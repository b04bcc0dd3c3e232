import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Form } from '../../../sandbox-image/protocol/masking.ts';
import { endToEnd, listIn } from './headers.ts';
import { scrubStream, scrubText } from './scrubber.ts';
import type { Reply } from './service.ts';

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);
const MOST_CODINGS = 3;

/** Asks only for what can be decoded. A range of a compressed body cannot be. */
export function acceptedEncodings(headers: IncomingHttpHeaders): string {
  const asked = listIn(headers['accept-encoding']?.toString());
  const known = asked.filter((each) => DECODERS.has(each.replace(/\s*;.*/, '')));
  return known.length > 0 && !headers.range ? known.join(', ') : 'identity';
}

/** The reply with `forms` replaced. Its length may change, so it loses `Content-Length`. */
export function scrubbedReply(response: IncomingMessage, forms: Form[], keepsBody: boolean): Reply {
  const scrub = (text: string): string => scrubText(text, forms);
  const isEcho = (name: string): boolean => forms.some(({ text }) => name.includes(text.toLowerCase()));
  const headers: IncomingHttpHeaders = Object.fromEntries(
    Object.entries(endToEnd(response.headers))
      .filter(([name]) => !isEcho(name))
      .map(([name, value = '']) => [name, Array.isArray(value) ? value.map(scrub) : scrub(value)]),
  );
  const head = { status: response.statusCode as number, statusText: scrub(response.statusMessage ?? ''), headers };
  const isEmpty = [101, 204, 304].includes(head.status) || headers['content-length'] === '0';
  if (keepsBody || isEmpty || forms.length === 0) return { ...head, body: response };
  const { 'content-length': _length, 'content-encoding': _encoding, ...kept } = headers;
  return { ...head, headers: kept, body: scrubStream(decoded(response), forms) };
}

function decoded(response: IncomingMessage): Readable {
  const { 'content-encoding': content, 'transfer-encoding': transfer } = response.headers;
  const codings = [...listIn(content), ...listIn(transfer)].filter((each) => !['identity', 'chunked'].includes(each));
  if (codings.length > MOST_CODINGS || codings.some((coding) => !DECODERS.has(coding))) {
    throw new BerthError(
      'E_UPSTREAM',
      'Berth withheld the reply: it cannot read its encoding, and so cannot check it for the credential. It reads gzip, deflate and br.',
    );
  }
  return codings.reduceRight<Readable>(
    (source, coding) => pipeline(source, (DECODERS.get(coding) as () => Transform)(), () => {}),
    response,
  );
}
