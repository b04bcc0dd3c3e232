import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Core, createCore } from '../server/app/kernel.ts';
import { sectionsSchema, variablesSchema } from '../server/app/settings/schema.ts';
import { policyFeature } from '../server/features/policy/feature.ts';
import { runTerminalCommand } from '../server/features/processes/tools/run-terminal-command.ts';
import type { Call, CallStep } from '../server/kernel/calls/call.ts';
import { Task } from '../server/kernel/calls/task.ts';
import { STDIO_CALLER } from '../server/kernel/identity/credentials.ts';
import { createLogger } from '../server/lib/log/logger.ts';
import type { Row } from './support/report.ts';
import { interleave, type Work } from './support/timing.ts';

const BATCH = 500;
const RESULT = { text: 'x'.repeat(200), data: {} };
const RULES = Array.from({ length: 10 }, (_, index) => [
  { tier: 'ask', command: `tool${index} publish` },
  { tier: 'deny', path: `secrets${index}/**` },
]).flat();

function callIn({ workspaces }: Core, workspace: string): Call {
  const input = { command: 'npm test 2>&1 | tail -n 20 && git status' };
  return {
    caller: STDIO_CALLER,
    tool: runTerminalCommand,
    input,
    inputSummary: input,
    subjects: { commands: [input.command] },
    workspace: workspaces.pick(STDIO_CALLER, workspace),
    task: new Task(STDIO_CALLER.id, runTerminalCommand.name),
  };
}

function inBatches(work: () => unknown): Work {
  return async () => {
    for (let run = 0; run < BATCH; run++) await work();
    // What the work puts off until later is part of its cost.
    await setImmediate();
  };
}

/** In this process, since microseconds are lost in the noise of a request. */
export async function measurePolicy(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-bench-'));
  const settings = {
    ...variablesSchema.parse({ BERTH_DATA_DIR: folder, BERTH_POLICY: 'autonomous' }),
    ...sectionsSchema.parse({ workspaces: { ruled: { policy: { rules: RULES } } } }),
    sourceFiles: { env: join(folder, '.env'), config: join(folder, 'berth.yaml') },
  };
  const core = await createCore(settings, createLogger('error'));
  try {
    const step = policyFeature(core).step as CallStep;
    const [plain, ruled] = [callIn(core, 'default'), callIn(core, 'ruled')];
    const times = await interleave(
      {
        'policy step, an open call': inBatches(() => step(plain, async () => RESULT)),
        'policy step, three commands against 20 rules': inBatches(() => step(ruled, async () => RESULT)),
        "recording a call in its workspace's feed": inBatches(() => {
          core.dispatcher.emit('started', plain);
          core.dispatcher.emit('finished', plain, RESULT, 1);
        }),
      },
      { rounds: 21, warmUp: 3 },
    );
    return Object.entries(times).map(([work, ms]) => ({ work, figure: `${((ms * 1000) / BATCH).toFixed(1)} µs` }));
  } finally {
    core.audit.close();
    core.database.close();
    rmSync(folder, { recursive: true });
  }
}
