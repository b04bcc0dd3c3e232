import { SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type { Feature } from '../../kernel/feature.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { defineTools, READS, workspaceTool } from '../../kernel/tools/tool.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';

const MAX_LISTED = 50;
const BUDGET_BYTES = 3900;
const LEAST_LISTED = 1;
const ONE_PER_LINE = ['failures', 'recent', 'waitingApprovals'];
const CUTTABLE = ['processes', 'ports', ...ONE_PER_LINE];
const MORE_PROCESSES = 'list_background_processes shows the rest';
const NO_ISOLATION =
  "Commands run on the host as the server's user, with no sandbox: they can read and change all that user can.";

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
  features(): Feature[];
}

export const workspaceInfo = defineTools(({ workspaces, settings, features }: Dependencies) => {
  return workspaceTool({
    name: 'workspace_info',
    title: 'Describe workspace',
    group: 'info',
    description:
      'The place to start: notes from earlier work, what ran and failed lately, git state, processes, ports, toolchains and limits.',
    annotations: READS,
    // This tool runs during a pause, because it is how an agent learns of one.
    ignoresPause: true,
    input: {},
    async run(_input, { workspace, caller, signal }) {
      const { name: runtime, isolation, enforcesLimits } = workspaces.runtime.description;
      const [{ toolchains }, { processes }, { ports }] = await Promise.all([
        workspace.call('session.toolchains', {}, { signal }),
        workspace.call('processes.list', {}, { signal }),
        workspace.call('ports.list', {}, { signal }),
      ]);
      const running = processes.filter(({ status, childrenRunning }) => status === 'running' || childrenRunning);
      const { network, full_access } = workspace.definition.settings;
      const info = {
        name: workspace.name,
        root: SANDBOX.files,
        runtime,
        isolation,
        ...(isolation === 'none' && { warning: NO_ISOLATION }),
        network: isolation === 'none' ? 'full' : network,
        fullAccess: full_access,
        limits: { ...(enforcesLimits && workspace.spec.limits), callWaitMs: settings.BERTH_CALL_WAIT_MS },
        toolchains,
        processes: running
          .slice(-MAX_LISTED)
          .map(({ id, name, command }) => ({ id, name, command: command.slice(0, 200) })),
        ports: ports.slice(0, MAX_LISTED).map(({ port, program, processId }) => ({ port, program, processId })),
        ...(Math.max(running.length, ports.length) > MAX_LISTED && {
          truncated: MORE_PROCESSES,
        }),
        ...Object.assign(
          {},
          ...(await Promise.all(features().map((feature) => feature.describe?.(workspace, caller)))),
        ),
      };
      return fitted(info);
    },
    render: (info: Record<string, unknown>) =>
      Object.entries(info)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => describeField(name, value))
        .join('\n'),
  });
});

/** Shortens the longest of the lists that can be had elsewhere, until all fits. Notes and orders are never cut. */
function fitted<Info extends Record<string, unknown>>(info: Info): Info {
  const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  const cut = new Set<string>();
  while (sizeOf(info) > BUDGET_BYTES) {
    const [longest] = CUTTABLE.map((name) => ({ name, items: (info[name] ?? []) as unknown[] }))
      .filter(({ items }) => items.length > LEAST_LISTED)
      .sort((a, b) => sizeOf(b.items) - sizeOf(a.items));
    if (!longest) break;
    // Processes are listed oldest first, and the rest by importance.
    if (longest.name === 'processes') longest.items.shift();
    else longest.items.pop();
    cut.add(longest.name);
  }
  if (cut.size === 0) return info;
  const hasMore = info.truncated || cut.has('processes') || cut.has('ports');
  return { ...info, truncated: `${[...cut].join(', ')}${hasMore ? `; ${MORE_PROCESSES}` : ''}` };
}

function describeField(name: string, value: unknown): string {
  if (!ONE_PER_LINE.includes(name) || !Array.isArray(value)) return `${name}: ${inWords(value)}`;
  return [`${name}:`, ...value.map((item) => `- ${inWords(item)}`)].join('\n');
}

function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join('; ') || 'none';
  if (typeof value !== 'object' || value === null) return String(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined && field !== null);
  return fields.map(([name, field]) => `${name} ${inWords(field)}`).join(', ') || 'none';
}
