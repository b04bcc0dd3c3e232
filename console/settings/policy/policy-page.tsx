import { Button, Group, Radio, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useAction } from '../../api/queries.ts';
import type { Preset } from '../../api/types.ts';
import { Section } from '../../components/layout.tsx';
import { followLabel, type Place, PlacePage } from './place.tsx';
import { Rules } from './rules.tsx';
import { ToolGroups } from './tool-groups.tsx';

const PRESETS: Record<Preset, { title: string; about: string }> = {
  autonomous: { title: 'Autonomous', about: 'Agents read, change and run freely. Sharing is noted.' },
  careful: { title: 'Careful', about: 'Agents read freely. Changing, running and sharing wait for a person.' },
  'read-only': { title: 'Read-only', about: 'Agents read, and everything else is denied.' },
};

function Presets({ workspace, policy, isLocked, change }: Place): ReactNode {
  const set = useAction((preset: Preset | null) => change({ changes: { preset } }), { done: 'Preset saved' });
  const reset = !isLocked && policy.edited.preset && (
    <Button size="xs" variant="default" onClick={() => set.mutate(null)}>
      {followLabel(workspace)}
    </Button>
  );
  return (
    <Section title="Preset" actions={reset}>
      <Radio.Group aria-label="Preset" value={policy.preset} onChange={(preset) => set.mutate(preset as Preset)}>
        <SimpleGrid cols={{ base: 1, md: 3 }} spacing="sm">
          {Object.entries(PRESETS).map(([value, { title, about }]) => (
            <Radio.Card key={value} value={value} disabled={isLocked} p="md" className="preset">
              <Group wrap="nowrap" align="flex-start" gap="sm" h="100%">
                <Radio.Indicator />
                <div>
                  <Text fw={600}>{title}</Text>
                  <Text c="dimmed">{about}</Text>
                </div>
              </Group>
            </Radio.Card>
          ))}
        </SimpleGrid>
      </Radio.Group>
    </Section>
  );
}

function Policy(place: Place): ReactNode {
  return (
    <>
      <Presets {...place} />
      <Rules {...place} />
      <ToolGroups {...place} />
    </>
  );
}

export function PolicyPage(): ReactNode {
  return (
    <PlacePage
      title="Policy"
      about="What agents may do alone, and what waits for a person. A change applies at once."
      content={Policy}
    />
  );
}
