import assert from 'node:assert/strict';
import type { Person } from '../../test/support/people.ts';
import type { Client } from '../support/client.ts';

/** The heavy member's workspace. */
export const HEAVY = 'heavy';
export const MB = 2 ** 20;

export interface Scene {
  person: Person;
  client: Client;
  /** Not bound to the one workspace. */
  everywhere: Client;
  /** Scales a size down in the short form. */
  sized(full: number): number;
}

/** One heavy thing that a member can do. */
export type Load = [name: string, work: () => Promise<unknown>];

/** `unit` repeated to about this many bytes of JSON. */
export function filled(unit: string, bytes: number): string {
  return unit.repeat(bytes / (Buffer.byteLength(JSON.stringify(unit)) - 2));
}

export function severalAtOnce(work: (index: number) => Promise<unknown>): Promise<unknown> {
  return Promise.all([0, 1, 2, 3].map(work));
}

/** Reads a whole reply, which must be no failure of the server's, and gives its status. */
export async function drained(pending: Promise<Response>): Promise<number> {
  const response = await pending;
  for await (const _chunk of response.body ?? []);
  assert.ok(response.status !== 500, `${response.url} gave 500`);
  return response.status;
}
