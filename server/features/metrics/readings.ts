import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { VERSION } from '../../lib/version.ts';
import type { Metric, Sample } from './exposition.ts';

function gauge(name: string, help: string, samples: Sample[]): Metric {
  return { name, type: 'gauge', help, samples };
}

export function processMetrics(): Metric[] {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  return [
    gauge('berth_build_info', "The server's version.", [{ labels: { version: VERSION }, value: 1 }]),
    gauge('process_start_time_seconds', 'When the server started.', [{ value: performance.timeOrigin / 1000 }]),
    gauge('process_resident_memory_bytes', "The server's resident memory.", [{ value: rss }]),
    gauge('nodejs_heap_size_used_bytes', "The server's JavaScript heap in use.", [{ value: heapUsed }]),
    {
      name: 'process_cpu_seconds_total',
      type: 'counter',
      help: "The server's processor time.",
      samples: [{ value: (user + system) / 1e6 }],
    },
  ];
}

/** Reads the workspaces' metrics without starting any of them. */
export async function workspaceMetrics(workspaces: Workspaces): Promise<Metric[]> {
  const { runtime, records } = workspaces;
  const [runningIds, usage] = await Promise.all([
    runtime.running().catch(() => undefined),
    runtime.usage?.().catch(() => undefined),
  ]);
  const all = workspaces.all();
  const running = all.filter(({ id }) => runningIds?.includes(id)).length;
  const byStatus = [
    { labels: { status: 'running' }, value: running },
    { labels: { status: 'stopped' }, value: all.length - running },
  ];
  const ofEach = (read: (id: string) => number | undefined): Sample[] =>
    all.flatMap(({ id, name }) => {
      const value = read(id);
      return value === undefined ? [] : { labels: { workspace: name }, value };
    });
  return [
    gauge('berth_runtime_up', 'Whether the runtime, such as Docker, answers.', [{ value: runningIds ? 1 : 0 }]),
    gauge('berth_workspaces', 'Workspaces that are not deleted.', runningIds ? byStatus : []),
    gauge(
      'berth_workspace_memory_bytes',
      'Memory of a running workspace.',
      ofEach((id) => usage?.get(id)?.memoryBytes),
    ),
    gauge(
      'berth_workspace_disk_bytes',
      'Disk use of a workspace, as last measured.',
      ofEach((id) => records.diskUse(id)),
    ),
    {
      name: 'berth_workspace_cpu_seconds_total',
      type: 'counter',
      help: 'Processor time of a running workspace.',
      samples: ofEach((id) => usage?.get(id)?.cpuSeconds),
    },
  ];
}
