import type { Exchange, Reply } from '../../broker/public.ts';
import type { Connection } from '../connections/connection.ts';
import { tokenFailure } from '../forges/failures.ts';
import { ownerOf, WITHHELD } from '../forges/forges.ts';
import { LFS_TYPE } from './lfs.ts';
import type { GitRoute } from './routes.ts';

/** These could make the forge act as another account, or take the request for another. */
const DROPPED_HEADERS = { cookie: undefined, sudo: undefined, 'x-http-method-override': undefined };

export const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

interface Signing {
  connection: Connection;
  token: string;
  isAuthorized(): boolean;
}

/** Sends one of git's requests on with a connection's token, of which the reply keeps no trace. */
export async function sendSigned(
  exchange: Exchange,
  { kind, isLfs }: GitRoute,
  { connection, token, isAuthorized }: Signing,
): Promise<Reply> {
  const isContent = isLfs && exchange.target.includes('lfs/objects/') && kind !== 'batch';
  const reply = await exchange.send({
    headers: {
      ...DROPPED_HEADERS,
      // The forge must read the body as Berth did.
      ...(isLfs && exchange.method === 'POST' && { 'content-type': LFS_TYPE }),
      authorization: basic(connection.account.login, token),
    },
    swaps: [{ value: token, placeholder: WITHHELD }],
    unaltered: isContent && exchange.method === 'GET',
    isAuthorized,
  });
  const failure = tokenFailure(ownerOf(connection), reply.status, reply.headers);
  if (failure) throw failure;
  // A session that the forge began for the token would outlast the request.
  const { 'set-cookie': _cookies, ...headers } = reply.headers;
  return { ...reply, headers };
}
