import { Anchor, Badge, Button, Menu, Stack, Text } from '@mantine/core';
import { IconClockPlay, IconPlayerPlay, IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useChoices } from '../../api/address.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { useSession } from '../../api/session.ts';
import { confirm, openDialog } from '../../components/dialogs.tsx';
import { visible } from '../../components/format.ts';
import { MoreMenu, Row, Rows, Section } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Block, Copyable } from '../../components/text.tsx';
import { Time } from '../../components/time.tsx';
import { JobForm } from './job-form.tsx';
import { REFRESH, RunBadge, Runs } from './runs.tsx';
import type { Job } from './types.ts';

function JobRow({ workspace, job }: { workspace: string; job: Job }): ReactNode {
  const { name, cron, timezone, trigger, nextRun, savedBy, problem, queued, runs } = job;
  const { canChange } = useSession();
  const { linkTo, choose } = useChoices();
  const runNow = useAction(() => api('POST', '/api/workspaces/:workspace/jobs/:name/runs', { workspace, name }), {
    onSuccess: ({ id }) => choose({ job: name, run: id }),
  });
  const remove = (): void =>
    confirm(`Delete ${name}?`, 'Its URL stops working, a run that is under way is stopped, and its logs are gone.', {
      submit: 'Delete',
      act: () => api('DELETE', '/api/workspaces/:workspace/jobs/:name', { workspace, name }),
      done: 'Job deleted',
    });
  const causes = [cron && `${cron} (${timezone})`, trigger && 'by its URL'].filter(Boolean).join(' · ');
  return (
    <Row
      title={
        <Anchor component={Link} href={linkTo({ job: name })} inherit>
          {name}
        </Anchor>
      }
      badges={
        <>
          {runs[0] && <RunBadge run={runs[0]} />}
          {queued > 1 && <Badge color="gray">{queued} queued</Badge>}
        </>
      }
      detail={
        <>
          {causes || 'On request'} · saved by {visible(savedBy)}
          {nextRun && (
            <>
              {' '}
              · next <Time at={nextRun} />
            </>
          )}
        </>
      }
      warning={problem}
    >
      {canChange && (
        <>
          <Button
            variant="default"
            leftSection={<IconPlayerPlay size={14} />}
            disabled={Boolean(problem)}
            onClick={() => runNow.mutate()}
          >
            Run now
          </Button>
          <MoreMenu subject={name}>
            <Menu.Item onClick={() => openDialog(`Edit ${name}`, <JobForm workspace={workspace} job={job} />, 'lg')}>
              Edit
            </Menu.Item>
            <Menu.Item color="red" onClick={remove}>
              Delete
            </Menu.Item>
          </MoreMenu>
        </>
      )}
    </Row>
  );
}

function JobDetails({ workspace, job }: { workspace: string; job: Job }): ReactNode {
  const { name, command, cwd, publish, pageTitle, url } = job;
  const about = [cwd && `Runs in ${cwd}.`, publish && `Publishes ${publish} under “${pageTitle}”.`].filter(Boolean);
  return (
    <Section title={name} about={visible(about.join(' '))}>
      <Block>{command}</Block>
      {url && (
        <div>
          <Text size="xs" c="dimmed" mb={4}>
            Whoever has this URL can start a run with a POST.
          </Text>
          <Copyable label="URL" value={url} />
        </div>
      )}
      <Runs workspace={workspace} name={name} />
    </Section>
  );
}

export function JobsTab({ workspace }: { workspace: string }): ReactNode {
  const list = useApi('/api/workspaces/:workspace/jobs', { workspace }, REFRESH);
  const { canChange } = useSession();
  const { chosen, choose } = useChoices();
  return (
    <Loaded query={list}>
      {({ jobs }) => {
        const taken = jobs.map(({ name }) => name);
        const form = <JobForm workspace={workspace} taken={taken} onSaved={(job) => choose({ job })} />;
        const add = canChange && (
          <Button leftSection={<IconPlus size={16} />} onClick={() => openDialog('New job', form, 'lg')}>
            New job
          </Button>
        );
        const current = jobs.find(({ name }) => name === chosen.get('job')) ?? jobs[0];
        if (!current) {
          return (
            <Empty icon={IconClockPlay} title="No jobs" action={add}>
              A job runs a saved command on a schedule or from a Notion button, and can publish its report.
            </Empty>
          );
        }
        return (
          <Stack>
            {add && <div>{add}</div>}
            <Rows>
              {jobs.map((job) => (
                <JobRow key={job.name} workspace={workspace} job={job} />
              ))}
            </Rows>
            <JobDetails key={current.name} workspace={workspace} job={current} />
          </Stack>
        );
      }}
    </Loaded>
  );
}
