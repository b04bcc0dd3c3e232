import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Exchange, Reply } from '../../broker/public.ts';
import type { Site } from '../connections/connection.ts';
import { routeOf } from './routes.ts';

export const LFS_TYPE = 'application/vnd.git-lfs+json';
const MOST_REQUEST_BYTES = 2 ** 20;
const MOST_REPLY_BYTES = 8 * 2 ** 20;

const anything = z.unknown().optional();
const download = z.strictObject({
  operation: z.literal('download'),
  objects: anything,
  transfers: anything,
  ref: anything,
  hash_algo: anything,
});
const ownUnlock = z.strictObject({ force: z.literal(false).optional(), ref: anything });

const action = z.looseObject({ href: z.string(), header: z.record(z.string(), z.string()).nullish() });
const batchReply = z.looseObject({
  objects: z.array(z.looseObject({ actions: z.record(z.string(), action).nullish() })).nullish(),
});

/** Takes only JSON that every reader understands alike: no key twice, and no needless escapes. */
async function bodyIs(exchange: Exchange, schema: z.ZodType): Promise<boolean> {
  const body = await exchange.readStart(MOST_REQUEST_BYTES + 1);
  if (body.length > MOST_REQUEST_BYTES || exchange.headers['content-encoding']) return false;
  const compact = (text: string): string => text.replace(/\s/g, '');
  try {
    const value = JSON.parse(body.toString());
    return schema.safeParse(value).success && compact(JSON.stringify(value)) === compact(body.toString());
  } catch {
    return false;
  }
}

export const isDownload = (exchange: Exchange): Promise<boolean> => bodyIs(exchange, download);
export const isOwnUnlock = (exchange: Exchange): Promise<boolean> => bodyIs(exchange, ownUnlock);

/**
 * A batch reply tells the client how to sign in for each object. Gitea echoes the token there, and GitLab makes a new
 * one that can push, so the workspace is given `authorization` in their place.
 */
export async function withoutLogins({ body }: Reply, site: Site, authorization: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MOST_REPLY_BYTES) throw new BerthError('E_UPSTREAM', "The forge's LFS reply is over 8 MB.");
    chunks.push(chunk);
  }
  const reply = readReply(Buffer.concat(chunks).toString());
  const isOwnRoute = (href: string): boolean => {
    const url = URL.parse(href);
    return (
      url?.origin === new URL(site.url).origin && ['GET', 'POST'].some((method) => routeOf(site, method, url.pathname))
    );
  };
  for (const each of reply.objects?.flatMap(({ actions }) => Object.values(actions ?? {})) ?? []) {
    const headers = Object.entries(each.header ?? {});
    const isLogin = ([name]: [string, string]): boolean => name.toLowerCase() === 'authorization';
    const isBasic = headers.filter(isLogin).some(([, value]) => /^basic /i.test(value));
    if (isBasic || isOwnRoute(each.href))
      each.header = {
        ...Object.fromEntries(headers.filter((header) => !isLogin(header))),
        Authorization: authorization,
      };
  }
  return JSON.stringify(reply);
}

function readReply(text: string): z.output<typeof batchReply> {
  try {
    return batchReply.parse(JSON.parse(text));
  } catch {
    throw new BerthError('E_UPSTREAM', "Berth withheld the forge's LFS reply, which it cannot read.");
  }
}
