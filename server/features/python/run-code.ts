import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { CodeResult } from '../../../sandbox-image/protocol/python.ts';
import { actorOf } from '../../kernel/identity/caller.ts';
import { flag } from '../../kernel/tools/arguments.ts';
import { defineTools, EXECUTES, workspaceTool } from '../../kernel/tools/tool.ts';
import { lines, runTerminalCommand, stoppingOnCancel } from '../processes/public.ts';
import { imagesOf } from './images.ts';

const DEFAULT_TIMEOUT_MS = 15 * 60_000;
/** The longest that a timer can count. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** As for a command, so that the policy and whoever approves see all of it. */
const LONGEST_CODE = 128 * 1024;

export const runCode = defineTools((idleMs: number) =>
  workspaceTool({
    name: 'run_code',
    title: 'Run Python',
    group: 'processes',
    description:
      "Runs Python in an IPython session (in the project's .venv, if any) whose variables last between calls. Returns output, the last value, and charts as images and files. timeout_ms or interrupt stops code and keeps the variables.",
    annotations: EXECUTES,
    usesNetwork: true,
    input: {
      code: z.string().optional(),
      session: z.string().optional(),
      cwd: z.string().optional(),
      timeout_ms: z.number().min(1).optional(),
      interrupt: flag,
      reset: flag,
    },
    runsCode: { inPlaceOf: runTerminalCommand, programs: ['python', 'python3', 'ipython'] },
    subjects: ({ code = '', cwd }) => ({ commands: [checked(code)], paths: cwd ? [cwd] : [] }),
    // Any call can run a function from an earlier one, so its text does not tell whether it destroys something.
    sweeps: () => true,
    async run({ code, session: typed, timeout_ms = DEFAULT_TIMEOUT_MS, ...options }, context) {
      const { workspace, caller } = context;
      if (code === undefined && !options.reset && !options.interrupt)
        throw new BerthError('E_INVALID_ARGUMENT', 'There is nothing to do. Give code, interrupt or reset.');
      const session = sessionName(typed);
      const request = {
        ...options,
        code: (code ?? '').replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'),
        session,
        member: { id: caller.member.id, name: caller.member.name },
        env: await workspace.environmentFor(actorOf(caller)),
        timeoutMs: Math.min(timeout_ms, MAX_TIMEOUT_MS),
        idleMs,
      };
      context.progress('Cancelling interrupts the code, and keeps its variables.');
      const result = await stoppingOnCancel(
        context,
        (cancelKey) => workspace.call('python.run', { ...request, cancelKey }),
        'python.cancel',
      );
      const { images, notes } = await imagesOf(result.files, context);
      return { ...result, session, notes: [...result.notes, ...notes], images };
    },
    render: ({ images, ...data }) => ({ text: describe(data), data, images }),
  }),
);

function checked(code: string): string {
  if (code.length <= LONGEST_CODE) return code;
  throw new BerthError('E_TOO_LARGE', 'code takes 128 KB. Put the bulk in a file with write_text_file, and read that.');
}

function sessionName(typed = ''): string {
  const name = typed.trim().toLowerCase() || 'main';
  if (/^[\p{L}\p{N}_. -]{1,40}$/u.test(name)) return name;
  throw new BerthError('E_INVALID_ARGUMENT', 'A session is named with up to 40 letters, digits, spaces, _, . or -.');
}

function describe({ output, value, error, files, truncated, notes, processId, cursor }: CodeResult): string {
  return lines(
    output,
    value !== null && `[value]\n${value}`,
    error !== null && `[error]\n${error}`,
    files.length > 0 && `[files]\n${files.join('\n')}`,
    !output && value === null && error === null && files.length === 0 && '(no output)',
    ...notes,
    truncated && `Some was cut. read_process_output with id ${processId} and cursor ${cursor} pages through it.`,
  );
}
