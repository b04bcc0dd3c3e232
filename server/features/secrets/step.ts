import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MASK_PATTERN } from '../../../sandbox-image/protocol/masking.ts';
import type { Call, CallStep } from '../../kernel/calls/call.ts';
import type { Masker } from '../../kernel/masking/masker.ts';
import type { ToolResult } from '../../kernel/tools/tool.ts';
import type { SecretStore } from './store.ts';

/** The outermost step, so that receipts and tasks only ever hold the masked result. */
export function secretsStep(store: SecretStore): CallStep {
  async function guarded(call: Call, next: () => Promise<ToolResult>): Promise<ToolResult> {
    const { tool, workspace } = call;
    if (!workspace) return next();
    if (!tool.annotations.readOnlyHint) refuseMasks(call, store);
    const result = await next();
    const masker = store.of(workspace);
    if (masker.isEmpty) return result;
    if (tool.name === 'read_bytes' && !result.isError) refuseSecretBytes(result, masker);
    return masked(result, masker);
  }
  return (call, next) => (store.wasEverUsed ? guarded(call, next) : next());
}

/** An agent that reads a file and writes it back would otherwise replace the secret in it with the mask. */
function refuseMasks({ input }: Call, store: SecretStore): void {
  for (const [mask, name = ''] of JSON.stringify(input).matchAll(MASK_PATTERN)) {
    if (!store.wasEverStored(name)) continue;
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `The input contains ${mask}, which only stands for a secret in results, so nothing was done. Edit the text around it with edit_text_file, or use $${name} in a command.`,
    );
  }
}

/** Bytes are read to be copied exactly, so they cannot be masked. */
function refuseSecretBytes({ data }: ToolResult, masker: Masker): void {
  const { base64, offset, bytesRead, size } = data as {
    base64: string;
    offset: number;
    bytesRead: number;
    size: number;
  };
  const name = masker.find(Buffer.from(base64, 'base64').toString(), {
    start: offset > 0,
    end: offset + bytesRead < size,
  });
  if (name) {
    throw new BerthError(
      'E_DENIED',
      `These bytes hold the secret ${name}, or a part of it. read_text_file shows the file with the secret masked.`,
    );
  }
}

function masked(result: ToolResult, masker: Masker): ToolResult {
  const data = masker.json(result.data);
  let { text } = result;
  // Only the fields tell where they were cut, and the text quotes them.
  for (const [key, field] of Object.entries(result.data)) {
    if (typeof field === 'string' && key in data && field !== data[key])
      text = text.replace(field, () => `${data[key]}`);
  }
  return { ...result, text: typeof data.base64 === 'string' ? text : masker.text(text), data };
}
