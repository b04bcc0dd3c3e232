import type { ContainerStats } from 'dockerode';
import type { SandboxUsage } from '../../kernel/workspaces/runtime.ts';

/** Memory as `docker stats` counts it: without cached files that the kernel can drop. An engine with no cgroups gives 0. */
export function usageOf({ memory_stats: memory, cpu_stats: cpu }: ContainerStats): SandboxUsage {
  // The first name is that of cgroups v1.
  const droppable = memory.stats?.total_inactive_file ?? memory.stats?.inactive_file ?? 0;
  return { memoryBytes: Math.max(0, (memory.usage ?? 0) - droppable), cpuSeconds: cpu.cpu_usage.total_usage / 1e9 };
}
