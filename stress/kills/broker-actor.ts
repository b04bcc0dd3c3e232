import assert from 'node:assert/strict';
import type { ActorFactory } from './actor.ts';

/** A brokered request reaches its host with the value or not at all, and the broker is back with the workspace. */
export const brokeredRequests: ActorFactory = async ({ target, host, client, random }) => {
  await host.admit(target, ['default']);
  return {
    async act(): Promise<void> {
      if (!(await host.request(client, random.word()))) throw new Error('The request was cut.');
    },
    verify: async () => assert.ok(await host.request(client, random.word()), 'the broker is not back'),
  };
};
