import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { type Mask, redact, summarise } from '../../../kernel/audit/summary.ts';
import type { Call } from '../../../kernel/calls/call.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';

export const previewSchema = z.object({ kind: z.enum(['command', 'diff', 'text']), text: z.string() });
export type Preview = z.output<typeof previewSchema>;

const PREVIEW_TIMEOUT_MS = 10_000;
const LARGEST_COMPARED_FILE = 1024 * 1024;
const DIFF_TIMEOUT_MS = 200;

/** Spells out characters that would hide or reorder what a person reads. */
export function visible(text: string): string {
  return text.replace(
    /(?!\r\n|[\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export function describeInput(input: object): string {
  return visible(JSON.stringify(input, null, 2));
}

/** A call in a line or so, for lists and messages that leave the server. */
export function summaryOf({ input, subjects: { commands = [], paths = [] } }: Call, mask: Mask): string {
  // Text that is typed into a process may be a password.
  const named = commands.length > 0 ? (input.command ? commands : []) : paths;
  const summary = named.length > 0 ? redact(named.join(', '), mask) : JSON.stringify(summarise(input, mask));
  return visible(summary.slice(0, 2100));
}

/** The readable form of a call. A diff is of the file as it is now; the input is what runs. */
export async function previewOf(call: Call): Promise<Preview | undefined> {
  const { tool, input, subjects, workspace } = call;
  if (subjects.commands?.length) return { kind: 'command', text: subjects.commands.join('\n') };
  if (tool.name === 'apply_patch') return { kind: 'diff', text: input.patch as string };
  if (tool.name === 'delegate_task') return { kind: 'text', text: input.prompt as string };
  try {
    if (tool.name === 'edit_text_file') return await previewEdit(call);
    if (tool.name === 'write_text_file' && workspace) return await previewWrite(call, workspace);
    return undefined;
  } catch (error) {
    if (error instanceof BerthError) return { kind: 'text', text: `No diff can be shown. ${error.message}` };
    throw error;
  }
}

async function previewEdit({ tool, input, caller, workspace, task }: Call): Promise<Preview> {
  const context = {
    caller,
    workspace,
    taskId: task.id,
    signal: task.signal,
    onCancel: (listener: () => void) => task.onCancel(listener),
    progress: () => {},
    waitLeftMs: () => PREVIEW_TIMEOUT_MS,
  };
  const { diff, truncated } = (await tool.run({ ...input, dry_run: true }, context)) as Record<string, unknown>;
  return { kind: 'diff', text: `${diff}${truncated ? '\n[The diff is cut here. The input has every edit.]' : ''}` };
}

async function previewWrite({ input }: Call, workspace: Workspace): Promise<Preview> {
  const { path, content, append } = input as { path: string; content: string; append?: boolean };
  const before = append ? '' : await currentText(workspace, path);
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY };
  const oldName = before === undefined ? '/dev/null' : path;
  const text = createTwoFilesPatch(
    oldName,
    path,
    before ?? '',
    content,
    undefined,
    append ? 'appended' : undefined,
    options,
  );
  if (text === undefined) throw new BerthError('E_TOO_LARGE', 'Too much changes.');
  return { kind: 'diff', text };
}

async function currentText(workspace: Workspace, path: string): Promise<string | undefined> {
  const parts: Buffer[] = [];
  try {
    for (let offset = 0; ; ) {
      const wanted = { path, offset, length: LARGEST_COMPARED_FILE };
      const { base64, size } = await workspace.call('files.readBytes', wanted, { timeoutMs: PREVIEW_TIMEOUT_MS });
      if (size > LARGEST_COMPARED_FILE) throw new BerthError('E_TOO_LARGE', 'The file that it replaces is over 1 MB.');
      const part = Buffer.from(base64, 'base64');
      parts.push(part);
      offset += part.length;
      if (offset >= size || part.length === 0) return Buffer.concat(parts).toString();
    }
  } catch (error) {
    if (error instanceof BerthError && error.code === 'E_NOT_FOUND') return undefined;
    throw error;
  }
}
