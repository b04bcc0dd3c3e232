import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { STOP_SIGNALS } from '../../../../sandbox-image/protocol/processes.ts';
import { CHANGES, defineTools, workspaceTool } from '../../../kernel/tools/tool.ts';
import type { Services } from '../services/services.ts';
import { processId } from './arguments.ts';
import { describeState } from './render.ts';

export const stopBackgroundProcess = defineTools((services: Services) => {
  return workspaceTool({
    name: 'stop_background_process',
    title: 'Stop process',
    group: 'processes',
    description: 'Ends a process and all that it started: signal (default TERM), then KILL after 3 s.',
    annotations: { ...CHANGES, idempotentHint: true },
    refersTo: ({ id }) => id,
    usesNetwork: true,
    input: { id: processId, signal: z.string().max(20).optional() },
    run: async ({ id, signal }, { workspace }) => services.stop(workspace, { id, signal: signalNamed(signal) }),
    render: (result) => {
      const done =
        result.stopped > 0 ? `Stopped ${result.id} and all that it started` : `${result.id} had already ended`;
      return `${result.status === 'running' ? `${result.id} has not yet given way to KILL` : done} [${describeState(result)}].${result.wasKept ? ' It is no longer kept running.' : ''}`;
    },
  });
});

function signalNamed(typed = 'TERM'): (typeof STOP_SIGNALS)[number] {
  const name = typed.trim().toUpperCase();
  const signal = STOP_SIGNALS.find((known) => known === name || known === `SIG${name}`);
  if (signal) return signal;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    `signal is one of ${STOP_SIGNALS.join(', ')}, not ${typed}. The kill command sends any other.`,
  );
}
