import type { ProcessSummary } from '../../../../sandbox-image/protocol/processes.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { describePorts, describeState } from './render.ts';

export const listBackgroundProcesses = workspaceTool({
  name: 'list_background_processes',
  title: 'List processes',
  group: 'processes',
  description: 'Lists running processes with their ports, and background ones that ended lately.',
  annotations: READS,
  usesNetwork: true,
  input: {},
  run: (_input, { workspace, signal }) => workspace.call('processes.list', {}, { signal }),
  render: ({ processes }) =>
    processes.map(describeProcess).join('\n') || 'Nothing is running, and no background process has ended lately.',
});

function describeProcess(process: ProcessSummary): string {
  const label = process.name ? `${process.id} (${process.name})` : process.id;
  const children = process.childrenRunning ? ', its children still run' : '';
  const state = `${describeState(process)}${children}${describePorts(process.ports)}`;
  return `${label} [${state}] ${process.command.replace(/\s+/g, ' ')}`;
}
