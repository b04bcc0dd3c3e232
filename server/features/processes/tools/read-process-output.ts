import { z } from 'zod';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { processId, waitFor, waitForPort, waitMs, waitOf } from './arguments.ts';
import { renderReading } from './render.ts';

const MAX_BYTES = 1024 * 1024;

export const readProcessOutput = workspaceTool({
  name: 'read_process_output',
  title: 'Read process output',
  group: 'processes',
  description:
    "Reads a process's output without consuming it: onward from cursor, else its start and end. Can first wait for text or a regex, a port, or (wait_ms alone) its exit. screen shows a terminal as drawn.",
  annotations: READS,
  refersTo: ({ id }) => id,
  usesNetwork: true,
  input: {
    id: processId,
    max_bytes: z.number().min(1).optional(),
    cursor: z.number().int().min(0).optional(),
    wait_for: waitFor,
    wait_for_port: waitForPort,
    wait_ms: waitMs,
    screen: z.boolean().optional(),
  },
  run: ({ id, cursor, screen, max_bytes, ...wait }, context) =>
    context.workspace.call(
      'processes.read',
      {
        id,
        cursor,
        screen,
        maxBytes: max_bytes && Math.min(Math.floor(max_bytes), MAX_BYTES),
        wait: waitOf(context, wait),
      },
      { signal: context.signal },
    ),
  render: renderReading,
});
