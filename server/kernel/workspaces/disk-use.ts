import { MB } from '../../lib/sizes.ts';
import type { Settings } from '../settings/settings.ts';
import type { Workspace } from './workspace.ts';
import type { Workspaces } from './workspaces.ts';

/** A large tree is measured less often, so that measuring takes at most this share of the time. */
const MEASURING_SHARE = 0.1;
const MEASURING_LIMIT_MS = 5 * 60_000;

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
}

/** How much each workspace holds, as last measured, against its soft budget. */
export class DiskUse {
  private readonly bytes = new WeakMap<Workspace, number | undefined>();
  private readonly measurements = new WeakMap<Workspace, { startedAt: number; nextDueAt: number }>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: Dependencies) {}

  budgetOf({ definition: { settings } }: Workspace): number | undefined {
    const megabytes = settings.limits.disk_mb ?? (settings.dir ? 0 : this.deps.settings.BERTH_DISK_MB);
    return megabytes > 0 ? megabytes * MB : undefined;
  }

  bytesOf(workspace: Workspace): number | undefined {
    if (!this.bytes.has(workspace)) this.bytes.set(workspace, this.deps.workspaces.records.diskUse(workspace.id));
    return this.bytes.get(workspace);
  }

  isOver(workspace: Workspace, timesBudget = 1): boolean {
    return (this.bytesOf(workspace) ?? 0) > (this.budgetOf(workspace) ?? Number.POSITIVE_INFINITY) * timesBudget;
  }

  /** Whether it may have changed since it was measured, and the pause between measurements is over. */
  isDue(workspace: Workspace, lastActiveAt: number): boolean {
    const last = this.measurements.get(workspace);
    return !last || (lastActiveAt >= last.startedAt && Date.now() >= last.nextDueAt);
  }

  async measure(workspace: Workspace): Promise<void> {
    const { runtime, records } = this.deps.workspaces;
    const startedAt = Date.now();
    const signal = AbortSignal.any([this.closing.signal, AbortSignal.timeout(MEASURING_LIMIT_MS)]);
    const bytes = await runtime.storage.measure(workspace.spec, signal);
    // A slower measurement that began earlier must not replace a newer one.
    if ((this.measurements.get(workspace)?.startedAt ?? 0) > startedAt) return;
    this.measurements.set(workspace, { startedAt, nextDueAt: startedAt + (Date.now() - startedAt) / MEASURING_SHARE });
    if (bytes === this.bytesOf(workspace)) return;
    this.bytes.set(workspace, bytes);
    if (!workspace.definition.disposable || records.find(workspace.id)) records.setDiskUse(workspace.id, bytes);
  }

  close(): void {
    this.closing.abort();
  }
}
