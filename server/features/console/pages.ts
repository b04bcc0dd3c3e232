import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { BerthError, errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { NONCE_PLACEHOLDER } from './nonce.ts';

const SIGNED_IN = { config: { access: 'viewer' } } as const;
const ASSET_NAME = /^[\w-]+(\.[\w-]+)+$/;
const MEDIA_TYPES: Record<string, string> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

function pageHeaders(nonce: string): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    // Styles need a nonce, because the UI library and the terminal create style elements as they run.
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ];
  return {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': policy.join('; '),
    // A preview opened from the console gets no handle on its window.
    'cross-origin-opener-policy': 'same-origin',
    'cache-control': 'no-store',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'x-robots-tag': 'noindex',
  };
}

const pagePath = (): string => createRequire(import.meta.url).resolve('#dist/console/index.html');

async function readAsset(name: string): Promise<Buffer | undefined> {
  if (!ASSET_NAME.test(name)) return undefined;
  return readFile(join(dirname(pagePath()), 'assets', name)).catch((error) => {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENAMETOOLONG') return undefined;
    throw error;
  });
}

/** One page for every path under /console, and the files that it loads. */
export function registerPages(app: FastifyInstance): void {
  for (const url of ['/console', '/console/*']) {
    app.get(url, SIGNED_IN, async (_request, reply) => {
      const nonce = randomBytes(16).toString('base64');
      const page = await readFile(pagePath(), 'utf8');
      return reply.headers(pageHeaders(nonce)).send(page.replaceAll(NONCE_PLACEHOLDER, nonce));
    });
  }

  app.get<{ Params: { name: string } }>('/console/assets/:name', SIGNED_IN, async ({ params, headers }, reply) => {
    const type = MEDIA_TYPES[extname(params.name)];
    const packed = headers['accept-encoding']?.includes('gzip') ? await readAsset(`${params.name}.gz`) : undefined;
    const content = packed ?? (await readAsset(params.name));
    if (!type || !content) throw new BerthError('E_NOT_FOUND', 'The console has no such file. Reload the page.');
    return reply
      .headers({
        'content-type': type,
        // Assets are cached for good, because each name holds a hash of the content.
        'cache-control': 'private, max-age=31536000, immutable',
        'x-content-type-options': 'nosniff',
        vary: 'accept-encoding',
        ...(packed && { 'content-encoding': 'gzip' }),
      })
      .send(content);
  });
}
