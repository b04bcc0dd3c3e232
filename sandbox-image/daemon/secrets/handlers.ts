import type { secretOperations } from '../../protocol/secrets.ts';
import type { Handlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import { MaskFilter } from './filter.ts';
import { KnownSecrets } from './known-secrets.ts';

export function secretHandlers(table: ProcessTable): Handlers<typeof secretOperations> {
  let known = new KnownSecrets([]);
  table.createFilter = (isTerminal) => new MaskFilter(() => known, isTerminal);
  return {
    'secrets.mask': ({ secrets }) => {
      known = new KnownSecrets(secrets);
      return {};
    },
  };
}
