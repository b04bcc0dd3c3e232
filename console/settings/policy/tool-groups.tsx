import { Button, Group, NativeSelect, Stack, Switch, Text } from '@mantine/core';
import { IconChevronDown, IconChevronUp } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import type { Tier } from '../../api/types.ts';
import { count } from '../../components/format.ts';
import { Rows, Section } from '../../components/layout.tsx';
import { Mono } from '../../components/text.tsx';
import type { Place } from './place.tsx';
import { TIER_CHOICES, TierBadge } from './tiers.tsx';

function ToolGroup({ name, enabled, place }: { name: string; enabled: boolean; place: Place }): ReactNode {
  const { workspace, policy, isLocked, change } = place;
  const [isOpen, setOpen] = useState(false);
  const tools = policy.tools.filter(({ group }) => group === name);
  const toggle = useAction(() =>
    api('PUT', '/api/policy/groups/:group', { group: name, workspace, enabled: !enabled }),
  );
  const setTier = useAction(({ tool, tier }: { tool: string; tier: string }) => {
    const { [tool]: _old, ...others } = policy.edited.tools;
    return change({ tools: tier ? { ...others, [tool]: tier as Tier } : others });
  });
  return (
    <li>
      <Group px="md" py={8} justify="space-between" wrap="nowrap">
        <Switch
          label={name}
          checked={enabled}
          disabled={isLocked}
          onChange={() => toggle.mutate()}
          fw={550}
          tt="capitalize"
        />
        <Button
          size="xs"
          variant="subtle"
          color="gray"
          aria-label={`Tools of ${name}`}
          aria-expanded={isOpen}
          disabled={tools.length === 0}
          rightSection={isOpen ? <IconChevronUp size={14} /> : <IconChevronDown size={14} />}
          onClick={() => setOpen(!isOpen)}
        >
          {count(tools.length, 'tool')}
        </Button>
      </Group>
      {isOpen && (
        <Stack gap={6} px="md" pb="sm">
          {tools.map(({ name: tool, tier }) => (
            <Group key={tool} gap="xs" wrap="nowrap">
              <Mono flex={1}>{tool}</Mono>
              {enabled ? (
                <TierBadge tier={tier} />
              ) : (
                <Text size="xs" c="dimmed">
                  Off
                </Text>
              )}
              <NativeSelect
                size="xs"
                flex="none"
                aria-label={`Tier of ${tool}`}
                disabled={isLocked}
                data={[{ value: '', label: 'Default' }, ...TIER_CHOICES]}
                value={policy.edited.tools[tool] ?? ''}
                onChange={({ target }) => setTier.mutate({ tool, tier: target.value })}
              />
            </Group>
          ))}
        </Stack>
      )}
    </li>
  );
}

export function ToolGroups(place: Place): ReactNode {
  return (
    <Section
      title="Tool groups"
      about="Agents cannot use a group that is off. Open a group to give one tool its own tier."
    >
      <Rows>
        {place.policy.groups.map((group) => (
          <ToolGroup key={group.name} {...group} place={place} />
        ))}
      </Rows>
    </Section>
  );
}
