import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { WorkspaceView } from '../api/types.ts';
import { bytes } from '../components/format.ts';

const STATES = {
  running: { color: 'green', label: 'Running' },
  stopped: { color: 'gray', label: 'Stopped' },
  creating: { color: 'blue', label: 'Being created' },
};

export function StateBadges({
  status,
  paused,
  setupFailure,
}: Pick<WorkspaceView, 'status' | 'paused' | 'setupFailure'>): ReactNode {
  return (
    <>
      <Badge color={STATES[status].color}>{STATES[status].label}</Badge>
      {paused && <Badge color="orange">Paused</Badge>}
      {setupFailure && (
        <Badge color="red" title={setupFailure}>
          Set-up failed
        </Badge>
      )}
    </>
  );
}

export function usageOf({ memoryBytes, cpuPercent, diskBytes }: WorkspaceView): { label: string; value?: string }[] {
  return [
    { label: 'Memory', value: memoryBytes === null ? undefined : bytes(memoryBytes) },
    { label: 'CPU', value: cpuPercent === null ? undefined : `${cpuPercent}%` },
    { label: 'Disk', value: diskBytes === null ? undefined : bytes(diskBytes) },
  ];
}

export function membersOf({ members, creator }: WorkspaceView): string {
  if (members === null) return 'Every member';
  return [...new Set([creator, ...members].filter(Boolean))].join(', ') || 'Owners only';
}
