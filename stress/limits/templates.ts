import { viewOf } from '../prepared/copies.ts';
import { until } from '../support/processes.ts';
import { type Outcome, outcomeOf, type Probes, type Scene } from './probe.ts';

const PATH = '/api/templates/:name';
const DEFAULT_BUDGET = 10;

export const templateProbes: Probes = {
  'templates saved in the console': {
    async counted({ target, afterwards }, place): Outcome {
      const name = `saved-${place}`;
      const outcome = await outcomeOf(target.operator('PUT', PATH, { name }));
      if (outcome === 'ok') afterwards(() => target.operator('DELETE', PATH, { name }));
      return outcome;
    },
  },
  'running copies in all pools': {
    async sized({ target }: Scene, size): Outcome {
      const name = 'pooled';
      await target.operator('PUT', PATH, { name, setup: 'true', pool: size });
      await until('the pool was as full as it may be', async () => {
        const { pool, problem } = await viewOf(target);
        return pool.ready === size || (pool.ready === DEFAULT_BUDGET && Boolean(problem));
      });
      const { ready } = (await viewOf(target)).pool;
      await target.operator('DELETE', PATH, { name });
      return ready === size ? 'ok' : 'unfilled';
    },
  },
};
