import type { Person } from '../../test/support/people.ts';
import type { BrokeredHost } from '../support/brokered-host.ts';
import type { Client } from '../support/client.ts';
import type { Random } from '../support/random.ts';
import type { Target } from '../support/target.ts';

/** One kind of work that a kill cuts short. It remembers what it was told, and what it tried without an answer. */
export interface Actor {
  /** One step. It is repeated until the kill. */
  act(): Promise<void>;
  /** Runs once the service is back, and throws if a promise was broken. */
  verify(): Promise<void>;
}

export interface Stage {
  target: Target;
  host: BrokeredHost;
  random: Random;
  person: Person;
  /** In the default workspace. */
  client: Client;
}

export type ActorFactory = (stage: Stage) => Promise<Actor>;

/** Restores have a workspace to themselves, since they would take back the others' work. */
export const RESTORED_WORKSPACE = 'restored';
export const NEEDS_APPROVAL = 'printf';
