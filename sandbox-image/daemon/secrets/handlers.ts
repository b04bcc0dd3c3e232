import type { Form } from '../../protocol/masking.ts';
import type { secretOperations } from '../../protocol/secrets.ts';
import type { Handlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import { byteForms, MaskFilter } from './filter.ts';

const ECHOED_AT_ONCE = 3;

export function secretHandlers(table: ProcessTable): Handlers<typeof secretOperations> {
  let forms: Form[] = [];
  table.createFilter = (isTerminal) => new MaskFilter(() => forms, isTerminal ? ECHOED_AT_ONCE : 0);
  return {
    'secrets.mask': ({ secrets }) => {
      forms = byteForms(secrets);
      return {};
    },
  };
}
