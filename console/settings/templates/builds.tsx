import { Badge, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/queries.ts';
import { bytes, duration } from '../../components/format.ts';
import { Loaded } from '../../components/states.tsx';
import { Block, Prose } from '../../components/text.tsx';
import { exactTime } from '../../components/time.tsx';
import type { BuildView } from './types.ts';

const STATES = {
  queued: { color: 'gray', label: 'Waiting to build' },
  running: { color: 'blue', label: 'Building' },
  ready: { color: 'teal', label: 'Ready' },
  failed: { color: 'red', label: 'Build failed' },
};

const REASONS = {
  first: 'the first build',
  template: 'the template changed',
  locks: 'lock files changed',
  request: 'on request',
  retry: 'another try',
  lost: 'its files were gone',
};

export const isUnderWay = (build: BuildView | null | undefined): boolean => Boolean(build && !build.finishedAt);

export function BuildBadge({ build: { state } }: { build: BuildView }): ReactNode {
  return <Badge color={STATES[state].color}>{STATES[state].label}</Badge>;
}

function factsOf({ commit, bytes: size, startedAt, finishedAt }: BuildView): string {
  const took = startedAt && finishedAt && `took ${duration(Date.parse(finishedAt) - Date.parse(startedAt))}`;
  return [commit && `at ${commit.slice(0, 10)}`, took, size !== null && bytes(size)].filter(Boolean).join(' · ');
}

/** A template's builds, with the output of one, which follows the latest until another is chosen. */
export function Builds({ name }: { name: string }): ReactNode {
  const [chosen, choose] = useState<string>();
  const query = useApi(
    '/api/templates/:name/builds',
    { name },
    { gcTime: 0, refetchInterval: ({ state }) => (isUnderWay(state.data?.builds[0]) ? 1000 : 10_000) },
  );
  return (
    <Loaded query={query}>
      {({ builds }) => {
        const build = builds.find(({ id }) => `${id}` === chosen) ?? builds[0];
        if (!build) return <Text>It has not been built yet.</Text>;
        const choices = builds.map(({ id, startedAt, reason, failure }) => ({
          value: `${id}`,
          label: `${startedAt ? exactTime(startedAt) : 'Next'}: ${REASONS[reason]}${failure ? ' (failed)' : ''}`,
        }));
        return (
          <Stack>
            <NativeSelect
              label="Build"
              data={choices}
              value={`${build.id}`}
              onChange={(event) => choose(event.currentTarget.value)}
            />
            <Group gap="xs">
              <BuildBadge build={build} />
              <Text size="xs" c="dimmed">
                {factsOf(build)}
              </Text>
            </Group>
            {build.failure && <Prose text={build.failure} c="red" />}
            {/* A reversed column stays scrolled to its end as output arrives. */}
            <Stack mah="50vh" tabIndex={0} style={{ overflowY: 'auto', flexDirection: 'column-reverse' }}>
              <div>
                <Block whole>{build.output || 'No output.'}</Block>
              </div>
            </Stack>
          </Stack>
        );
      }}
    </Loaded>
  );
}
