import assert from 'node:assert/strict';
import fc from 'fast-check';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';
import { addressOfRemote } from '../../server/features/git/repository/address.ts';
import { FLUSH, MalformedPackets, onBand, packet } from '../../server/features/git/wire/packets.ts';
import { ReportReader } from '../../server/features/git/wire/push-report.ts';
import { type PushRequest, PushRequestParser } from '../../server/features/git/wire/push-request.ts';
import { routeOf } from '../../server/features/git/wire/routes.ts';
import { inPieces, law, type Parser, soupOf } from './parser.ts';

const [NONE, SOME] = ['0'.repeat(40), 'a'.repeat(40)];
const framed = (line: string): string => packet(line).toString('latin1');

const refs = fc.uniqueArray(
  fc.stringMatching(/^[a-z][\w-]{0,20}$/).map((name) => `refs/heads/${name}`),
  { minLength: 1 },
);
const pieceLength = fc.integer({ min: 1, max: 200 });

function readPush(bytes: Buffer, length: number): PushRequest | undefined {
  const parser = new PushRequestParser();
  try {
    for (const piece of inPieces(bytes, length)) {
      const request = parser.add(piece);
      if (request) return request;
    }
    return undefined;
  } catch (error) {
    throw error instanceof MalformedPackets ? new BerthError('E_DENIED', error.message) : error;
  }
}

/** What a workspace's git says before its pack. */
export const pushRequests: Parser = {
  tokens: [
    framed(`${NONE} ${SOME} refs/heads/main\0report-status side-band-64k`),
    framed(`${SOME} ${NONE} refs/heads/other\0report-status push-options`),
    framed(`${SOME} ${SOME} refs/tags/v1\n`),
    framed(`shallow ${SOME}`),
    framed('push-cert\0'),
    ...['0000', '0001', '0004', '0005', '0060', 'fff0', 'ffff', SOME, ' ', 'refs/', '..', '\0', '\xff', 'PACK'],
  ],
  longest: 2 ** 21,
  parse: (input) => readPush(Buffer.from(input, 'latin1'), 1000),
  laws: {
    'every ref is seen, however the request is split': law(fc.tuple(refs, pieceLength), ([names, length]) => {
      const lines = names.map((ref, index) => packet(`${NONE} ${SOME} ${ref}${index ? '' : '\0report-status'}\n`));
      const request = readPush(Buffer.concat([...lines, FLUSH, Buffer.from('PACK')]), length);
      assert.deepEqual(
        request?.updates,
        names.map((ref) => ({ ref, from: null, to: SOME })),
      );
    }),
  },
};

function readReport(names: string[], hasSideBand: boolean, bytes: Buffer, length: number): ReportReader {
  const updates = names.map((ref) => ({ ref, from: null, to: SOME }));
  const reader = new ReportReader({ updates, options: [], hasSideBand });
  for (const piece of inPieces(bytes, length)) reader.add(piece);
  return reader;
}

/** A forge's answer to a push. */
export const pushReports: Parser = {
  tokens: [framed('ok refs/heads/a\n'), framed('ng refs/heads/a no'), framed('\x010006ok'), '0000', '0005\x01', 'ffff'],
  longest: 2 ** 21,
  parse: (input) =>
    [true, false].map((hasSideBand) => readReport(['refs/heads/a'], hasSideBand, Buffer.from(input, 'latin1'), 1000)),
  laws: {
    "each ref's outcome is read, however bands and packets are split": law(
      fc.tuple(refs, pieceLength, pieceLength),
      ([names, bandLength, length]) => {
        const report = Buffer.concat(names.map((ref, index) => packet(index % 2 ? `ng ${ref} no\n` : `ok ${ref}\n`)));
        const bands = inPieces(report, bandLength).flatMap((piece) => [...onBand(2, piece), ...onBand(1, piece)]);
        const { outcomes } = readReport(names, true, Buffer.concat(bands), length);
        assert.deepEqual(
          [...outcomes].map(([ref, { isAccepted }]) => [ref, isAccepted]),
          names.map((ref, index) => [ref, index % 2 === 0]),
        );
      },
    ),
  },
};

const SITE = { kind: 'gitlab', url: 'https://forge.test' } as const;
const PATH_TOKENS = ['/', 'team', '/app', '.git', '..', '.', '%2e', '%2f', '-', '?', '\\', 'api', '/git-receive-pack'];

/** The addresses that decide which repository a credential is sent to. */
export const gitAddresses: Parser = {
  tokens: [...PATH_TOKENS, SITE.url, 'git@forge.test:', '/info/refs', '/info/lfs/locks', '@', '#'],
  longest: 64 * 1024,
  parse: (input) => [routeOf(SITE, 'POST', input), routeOf(SITE, 'GET', input), addressOfRemote(SITE, input)],
  laws: {
    'a route is to the repository that a URL parser finds in it': law(soupOf(PATH_TOKENS, 6), (middle) => {
      const target = `/team/${middle}app.git/git-receive-pack`;
      const route = routeOf(SITE, 'POST', target);
      if (!route) return;
      const found = decodeURIComponent(new URL(target, SITE.url).pathname);
      assert.equal(found, `/${route.address.path}.git/git-receive-pack`);
    }),
  },
};
