import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { FastifyInstance } from 'fastify';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';

function packagePath(): string {
  try {
    return createRequire(import.meta.url).resolve('#dist/client/berth-client.tgz');
  } catch {
    throw new BerthError('E_NOT_FOUND', 'The client was not built. The operator can run `npm run build:client`.');
  }
}

/** A server hands out the client that was built with it, so the two always agree. */
export function registerClientPackage(app: FastifyInstance): void {
  const openapi = { summary: 'Download the client, as a package for npm', produces: 'application/gzip' };
  app.get('/client.tgz', { config: { access: 'public', openapi } }, async (_request, reply) => {
    const content = await readFile(packagePath());
    return reply.headers({ 'content-type': 'application/gzip', 'cache-control': 'no-cache' }).send(content);
  });
}
