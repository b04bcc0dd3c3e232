import { type Outcome, outcomeOf, type Probes } from './probe.ts';

export const BROKERED_WORKSPACE = 'brokered';

export const brokerProbes: Probes = {
  'hosts of a brokered secret': {
    async sized({ target, afterwards }, count): Outcome {
      const [name, hosts] = ['HOSTS', Array.from({ length: count }, (_, index) => `host-${index}.test`)];
      const outcome = await outcomeOf(
        target.operator('PUT', '/api/secrets/:name', { name, value: 'x'.repeat(40), hosts }),
      );
      if (outcome === 'ok') afterwards(() => target.operator('DELETE', '/api/secrets/:name', { name }));
      return outcome;
    },
  },
  "encodings of a brokered host's reply": {
    async sized({ target, host }, count): Outcome {
      const client = await target.client(BROKERED_WORKSPACE);
      await host.admit(target, [BROKERED_WORKSPACE]);
      const isAnswered = await host.request(client, `encoded-${count}`, count);
      await target.operator('DELETE', '/api/secrets/:name', { name: 'API_KEY' });
      return isAnswered ? 'ok' : 'withheld';
    },
  },
};
