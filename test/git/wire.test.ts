import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FLUSH, MalformedPackets, packet } from '../../server/features/git/wire/packets.ts';
import { ReportReader, refusalReport } from '../../server/features/git/wire/push-report.ts';
import { isValidRef, MOST_UPDATES, PushRequestParser } from '../../server/features/git/wire/push-request.ts';
import { routeOf } from '../../server/features/git/wire/routes.ts';

const SEEDED = { seed: 17, numRuns: 500 };
const [NONE, ONE] = ['0'.repeat(40), '1'.repeat(40)];

const id = fc.stringMatching(/^[1-9a-f][0-9a-f]{39}$/);
const ref = fc.stringMatching(/^refs\/(heads|tags)(\/[a-zé_-]{1,8}){1,3}$/);
const request = fc.record({
  updates: fc.uniqueArray(fc.record({ ref, from: fc.option(id), to: fc.option(id) }), {
    minLength: 1,
    selector: (each) => each.ref,
  }),
  options: fc.array(fc.stringMatching(/^[ -~]{1,20}$/), { maxLength: 3 }),
  hasSideBand: fc.boolean(),
});
const cuts = fc.array(fc.integer({ min: 1, max: 90 }));

function encode({ updates, options, hasSideBand }, shallow: string[] = []) {
  const capabilities = ['report-status', hasSideBand && 'side-band-64k', options.length > 0 && 'push-options'];
  const commands = updates.map(
    ({ ref, from, to }, index) =>
      `${from ?? NONE} ${to ?? NONE} ${ref}${index ? '' : `\0 ${capabilities.filter(Boolean).join(' ')}`}`,
  );
  const lines = [...shallow.map((each) => `shallow ${each}\n`), ...commands];
  return Buffer.concat([...lines.map(packet), FLUSH, ...(options.length > 0 ? [...options.map(packet), FLUSH] : [])]);
}

function pieces(bytes: Buffer, sizes: number[]) {
  let at = 0;
  return [...sizes, bytes.length].map((size) => {
    at += size;
    return bytes.subarray(at - size, at);
  });
}

function parse(bytes: Buffer, sizes: number[] = []) {
  const parser = new PushRequestParser();
  for (const piece of pieces(bytes, sizes)) {
    const parsed = parser.add(piece);
    if (parsed) return parsed;
  }
  return undefined;
}

describe('a push', () => {
  test('reads the same however its bytes are split, and whatever its pack holds', () => {
    fc.assert(
      fc.property(request, fc.array(id, { maxLength: 2 }), fc.uint8Array(), cuts, (sent, shallow, pack, sizes) => {
        expect(parse(Buffer.concat([encode(sent, shallow), pack]), sizes)).toEqual(sent);
      }),
      SEEDED,
    );
  });

  test('is never judged before all of its refs and options have come', () => {
    fc.assert(
      fc.property(request, fc.nat(), (sent, at) => {
        const bytes = encode(sent);
        expect(parse(bytes.subarray(0, at % bytes.length))).toBeUndefined();
      }),
      SEEDED,
    );
  });

  test('with a byte changed is refused, or gives each command that its framing holds', () => {
    const byte = fc.oneof(fc.constantFrom(...Buffer.from('\0\n 04f/')), fc.nat(255));
    fc.assert(
      fc.property(request, fc.nat(), byte, (sent, at, value) => {
        const bytes = encode(sent);
        bytes[at % bytes.length] = value;
        let parsed: ReturnType<typeof parse>;
        try {
          parsed = parse(bytes);
        } catch (error) {
          expect(error).toBeInstanceOf(MalformedPackets);
        }
        if (!parsed) return;
        const framed: string[] = [];
        for (let start = 0, size = 0; ; start += size) {
          size = Number.parseInt(bytes.toString('latin1', start, start + 4), 16);
          if (!size) break;
          framed.push(bytes.toString('utf8', start + 4, start + size).replace(/\0.*|\n$/s, ''));
        }
        expect(parsed.updates.map(({ from, to, ref }) => `${from ?? NONE} ${to ?? NONE} ${ref}`)).toEqual(framed);
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });

  const command = (name: string, rest = '') => `${NONE} ${ONE} refs/heads/${name}${rest}`;
  const first = command('a', '\0report-status');
  test.for([
    ['is signed', ['push-cert\0report-status']],
    ['unknown capability', [command('a', '\0report-status telepathy')]],
    ['unknown capability', [first, command('b', '\0push-options')]],
    ['no report', [command('a')]],
    ['twice', [first, command('a')]],
    ['no command', [first, `shallow ${ONE}`]],
    ['no valid name', [command('../main', '\0report-status')]],
    [`over ${MOST_UPDATES} refs`, [first, ...Array.from({ length: MOST_UPDATES }, (_, index) => command(`b${index}`))]],
    ['over 1 MB', Array(30_000).fill(`shallow ${ONE}`)],
  ] as [string, string[]][])('is refused: %s', ([reason, lines]) => {
    expect(() => parse(Buffer.concat([...lines.map(packet), FLUSH]))).toThrow(reason);
  });

  test("takes a ref's name exactly when git does", () => {
    const part = fc.constantFrom('a', 'é', '/', '.', '.lock', '@', '{', ' ', '~', '*', '\\', '-', '\x7f');
    const name = fc.array(part, { maxLength: 4 }).map((parts) => `refs/heads/${parts.join('')}`);
    fc.assert(
      fc.property(name, (each) => isValidRef(each) === (spawnSync('git', ['check-ref-format', each]).status === 0)),
      { ...SEEDED, numRuns: 200 },
    );
  });

  test('has its outcome read from a report, however that is split', () => {
    fc.assert(
      fc.property(request, cuts, (sent, sizes) => {
        const reader = new ReportReader(sent);
        const report = refusalReport(sent, (name) => `not ${name}`, 'ok refs/heads/a');
        for (const piece of pieces(report, sizes)) reader.add(piece);
        expect([...reader.outcomes]).toEqual(
          sent.updates.map(({ ref }) => [ref, { isAccepted: false, reason: `not ${ref}` }]),
        );
      }),
      SEEDED,
    );
  });
});

describe("git's routes", () => {
  const gitea = { kind: 'gitea', url: 'https://example.com/git' } as const;
  const gitlab = { kind: 'gitlab', url: 'https://example.com' } as const;

  test('name their repository, below a path and in a subgroup too', () => {
    expect(routeOf(gitea, 'POST', '/git/team/app/git-receive-pack')).toMatchObject({
      kind: 'push',
      address: { path: 'team/app' },
    });
    expect(routeOf(gitlab, 'PUT', `/a/b/c.git/gitlab-lfs/objects/${'f'.repeat(64)}/12`)).toMatchObject({
      kind: 'write',
      address: { path: 'a/b/c' },
    });
  });

  test('are none where a forge could read the target as another', () => {
    const targets = [
      '/team/app.git/../other.git/git-upload-pack',
      '/team/%61pp.git/git-upload-pack',
      '/team//app.git/git-upload-pack',
      '/team/app.git/git-upload-pack?service=git-receive-pack',
      '/team/app.git/git-receive-pack/x.git/git-upload-pack',
      '/team/app/-/raw/main/x.git/git-upload-pack',
      '/api/v4/projects/1.git/git-upload-pack',
      '/team/app/git-upload-pack',
      '/team/app.git/git-upload-pack/',
    ];
    expect(targets.filter((target) => routeOf(gitlab, 'POST', target))).toEqual([]);
  });
});
