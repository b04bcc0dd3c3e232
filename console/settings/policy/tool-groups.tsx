import { Button, Group, NativeSelect, Stack, Switch, Text } from '@mantine/core';
import { IconChevronDown, IconChevronUp } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../../api/queries.ts';
import type { PolicyView } from '../../api/types.ts';
import { count } from '../../components/format.ts';
import { Rows, Section } from '../../components/layout.tsx';
import { Mono } from '../../components/text.tsx';
import { followLabel, type Place } from './place.tsx';
import { TIER_CHOICES, TierBadge } from './tiers.tsx';

type GroupView = PolicyView['groups'][number];

/** Says why a switch may not be what the wider policy says, or may not hold everywhere. */
function originOf({ name, inherited, overriddenIn }: GroupView, { workspace, policy }: Place): string {
  const notes = [
    name in policy.edited.groups &&
      `Set for ${workspace ?? 'the server'}, and would otherwise be ${inherited ? 'on' : 'off'}.`,
    workspace && name in policy.configured.groups && `Set for ${workspace} in the configuration.`,
    overriddenIn.length > 0 && `Does not apply in ${overriddenIn.join(', ')}, where it is set separately.`,
  ];
  return notes.filter(Boolean).join(' ');
}

function ToolGroup({ view, place }: { view: GroupView; place: Place }): ReactNode {
  const { name, enabled } = view;
  const { workspace, policy, isLocked, change } = place;
  const [isOpen, setOpen] = useState(false);
  const tools = policy.tools.filter(({ group }) => group === name);
  const origin = originOf(view, place);
  const toggle = useAction((isOn: boolean | null) => change({ set: { groups: { [name]: isOn } } }));
  const setTier = useAction(({ tool, tier }: { tool: string; tier: string }) =>
    change({ set: { tools: { [tool]: tier || null } } }),
  );
  return (
    <li>
      <Group px="md" py={8} justify="space-between" wrap="nowrap">
        <Switch
          label={name}
          checked={enabled}
          disabled={isLocked}
          onChange={() => toggle.mutate(!enabled)}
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
      {origin && (
        <Group px="md" pb={8} gap="xs" justify="space-between">
          <Text size="xs" c="dimmed">
            {origin}
          </Text>
          {!isLocked && name in policy.edited.groups && (
            <Button
              size="xs"
              variant="default"
              aria-label={`${followLabel(workspace)} for ${name}`}
              onClick={() => toggle.mutate(null)}
            >
              {followLabel(workspace)}
            </Button>
          )}
        </Group>
      )}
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
          <ToolGroup key={group.name} view={group} place={place} />
        ))}
      </Rows>
    </Section>
  );
}
