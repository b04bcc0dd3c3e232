import { Alert, Loader, Text } from '@mantine/core';
import { IconShieldCheck, IconShieldX } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useApi } from '../api/queries.ts';
import { count } from '../components/format.ts';
import { Problem } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';

export function ChainState(): ReactNode {
  // Checking reads the whole log, so it is done once for each visit or refresh.
  const { data, error, refetch, isFetching } = useApi(
    '/api/audit/chain',
    {},
    { refetchOnWindowFocus: false, gcTime: 0 },
  );
  if (error) return <Problem error={error} retry={refetch} />;
  if (!data || isFetching) {
    return (
      <Alert role="status" variant="default" py="xs" icon={<Loader size={16} />}>
        Checking the chain…
      </Alert>
    );
  }
  const { intact, entries, head, problems, notes } = data;
  return (
    <Alert role="status" py="xs" color={intact ? 'green' : 'red'} icon={intact ? <IconShieldCheck /> : <IconShieldX />}>
      <Text>
        <b>{intact ? 'The chain is intact.' : 'The chain is broken.'}</b> {count(entries, 'entry', 'entries')}, ending
        in{' '}
        <span title={head}>
          <Mono>{head.slice(0, 12)}</Mono>
        </span>
      </Text>
      {[...problems.slice(0, 10), ...notes.slice(0, 10)].map((line) => (
        <Text key={line}>{line}</Text>
      ))}
    </Alert>
  );
}
