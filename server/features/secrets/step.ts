import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MASK_PATTERN } from '../../../sandbox-image/protocol/masking.ts';
import type { Call, CallStep } from '../../kernel/calls/call.ts';
import type { SecretStore } from './store.ts';

/**
 * Refuses input that holds a mask, so that an agent which reads a file and writes it back cannot replace a secret with
 * its mask.
 */
function refuseMasks({ input }: Call, store: SecretStore): void {
  // Texts without a mask are left out, because encoding a large one would hold up other calls.
  const suspect = JSON.stringify(input, (_key, value) =>
    typeof value !== 'string' || value.includes('[masked:') ? value : '',
  );
  for (const [mask, name = ''] of suspect.matchAll(MASK_PATTERN)) {
    if (!store.wasEverStored(name)) continue;
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `The input contains ${mask}, which only stands for a secret in results, so nothing was done. Edit the text around it with edit_text_file, or use $${name} in a command.`,
    );
  }
}

export function secretsStep(store: SecretStore): CallStep {
  return async (call, next) => {
    if (store.wasEverUsed && call.workspace && !call.tool.annotations.readOnlyHint) refuseMasks(call, store);
    return next();
  };
}
