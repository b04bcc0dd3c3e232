import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Masker } from '../masking/masker.ts';
import type { ToolResult } from '../tools/tool.ts';
import type { ExactBytes } from '../tools/traits.ts';

/** Bytes are read to be copied exactly, so those that hold a secret are refused and not masked. */
export async function refuseSecretBytes({ base64, cuts }: ExactBytes, masker: Masker): Promise<void> {
  const name = !masker.isEmpty && (await masker.find(Buffer.from(base64, 'base64').toString(), cuts));
  if (!name) return;
  throw new BerthError(
    'E_DENIED',
    `These bytes hold the secret ${name}, or a part of it. read_text_file shows the file with the secret masked.`,
  );
}

export async function maskResult(result: ToolResult, masker: Masker): Promise<ToolResult> {
  if (masker.isEmpty) return result;
  const data = await masker.jsonInTurns(result.data);
  let { text } = result;
  // The text takes over the masked fields that it quotes, because only the fields say where they were cut.
  for (const [key, field] of Object.entries(result.data)) {
    if (typeof field === 'string' && key in data && field !== data[key])
      text = text.replace(field, () => `${data[key]}`);
  }
  return { ...result, text: typeof data.base64 === 'string' ? text : await masker.textInTurns(text), data };
}
