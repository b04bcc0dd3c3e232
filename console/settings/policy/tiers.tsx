import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Tier } from '../../api/types.ts';

const TIERS: Record<Tier, { label: string; color: string }> = {
  open: { label: 'Open', color: 'green' },
  notify: { label: 'Notify', color: 'blue' },
  ask: { label: 'Ask', color: 'yellow' },
  deny: { label: 'Deny', color: 'red' },
};

export const TIER_CHOICES = Object.entries(TIERS).map(([value, { label }]) => ({ value, label }));

export function TierBadge({ tier }: { tier: Tier }): ReactNode {
  return <Badge color={TIERS[tier].color}>{TIERS[tier].label}</Badge>;
}
