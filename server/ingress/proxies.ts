import type { FastifyServerOptions } from 'fastify';
import type { Settings } from '../settings/schema.ts';

/** Whose word about a client's address is believed. */
export function trustedProxies(_settings: Settings): FastifyServerOptions['trustProxy'] {
  return false;
}
