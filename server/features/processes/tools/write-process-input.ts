import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { EXECUTES, workspaceTool } from '../../../kernel/tools/tool.ts';
import { cols, processId, rows, waitFor, waitMs, waitOf } from './arguments.ts';
import { renderReading } from './render.ts';

const ANSWER = { ms: 2000, quietMs: 300 };

export const writeProcessInput = workspaceTool({
  name: 'write_process_input',
  title: 'Type into process',
  group: 'processes',
  description:
    'Sends a background process text (no newline is added), then keys (Enter, Up, Escape, Ctrl+C…), then eof; cols and rows resize its terminal. Returns the output that follows.',
  annotations: EXECUTES,
  refersTo: ({ id }) => id,
  usesNetwork: true,
  input: {
    id: processId,
    text: z.string().optional(),
    keys: z.array(z.string()).max(200).optional(),
    eof: z.boolean().optional(),
    cols,
    rows,
    wait_for: waitFor,
    wait_ms: waitMs,
    screen: z.boolean().optional(),
  },
  // What is typed into a shell is a command like any other, whether it comes as text or key by key.
  subjects: ({ text = '', keys = [] }) => {
    const typed = text + keys.map(characterOf).join('');
    return { commands: typed.trim() ? [typed] : [] };
  },
  run: async ({ wait_for, wait_ms, ...typing }, context) => {
    const { workspace, signal } = context;
    if (!typing.text && !typing.keys?.length && !typing.eof && !typing.cols && !typing.rows) {
      throw new BerthError('E_INVALID_ARGUMENT', 'There is nothing to send. Give text, keys, eof, cols or rows.');
    }
    return workspace.call(
      'processes.write',
      { ...typing, wait: waitOf(context, { wait_for, wait_ms }, ANSWER) },
      { signal },
    );
  },
  render: renderReading,
});

function characterOf(key: string): string {
  if (/^.$/su.test(key)) return key;
  if (/^space$/i.test(key)) return ' ';
  return /^(enter|return)$/i.test(key) ? '\n' : '';
}
