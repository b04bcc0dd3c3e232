import type { BrokeredHost } from '../support/brokered-host.ts';
import type { Client, Fields } from '../support/client.ts';
import type { Target } from '../support/target.ts';

export interface Scene {
  target: Target;
  host: BrokeredHost;
  /** Has a token of its own, so that one probe's calls count against no other's. */
  client: Client;
  token: string;
  /** Runs when the probe is over. */
  afterwards(tidy: () => unknown): void;
}

/** `ok`, or what happened instead: an error's code, or a word such as `cut`. */
export type Outcome = Promise<string>;

export type Probe =
  /** Tries one input of this size. */
  | { sized(scene: Scene, size: number): Outcome }
  /** Takes one more of something. `place` counts from 1. Connecting the client has `taken` some already. */
  | { counted(scene: Scene, place: number): Outcome; atOnce?: number; taken?: number };

export type Probes = Record<string, Probe>;

export const text = (length: number): string => 'x'.repeat(length);

export async function codeOf(client: Client, tool: string, args: Fields): Outcome {
  return (await client.attempt(tool, args)).code;
}

/** The probe of a limit that one call shows. */
export function calling(tool: string, args: (size: number) => Fields): Probe {
  return { sized: ({ client }, size) => codeOf(client, tool, args(size)) };
}

export function outcomeOf(apiCall: Promise<unknown>): Outcome {
  return apiCall.then(
    () => 'ok',
    (error) => error.code ?? Promise.reject(error),
  );
}
