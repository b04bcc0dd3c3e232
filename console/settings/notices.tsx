import { Badge, Button, NativeSelect, PasswordInput, TextInput } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconBell } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { Reply } from '../api/types.ts';
import { confirm, DialogForm, openDialog, showOnce, textOf } from '../components/dialogs.tsx';
import { Page, Row, Rows, Section } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Time } from '../components/time.tsx';

type Setting = Reply<'GET', '/api/notices'>;
type ChannelType = NonNullable<Setting['channel']>['type'];

const REFRESH_MS = 5000;
const CHANNELS: Record<ChannelType, { label: string; address: string; hint: string }> = {
  slack: { label: 'Slack', address: 'Webhook address', hint: 'An incoming webhook. It is never shown again.' },
  ntfy: { label: 'ntfy', address: 'Topic address', hint: 'Such as https://ntfy.sh/a-name-that-nobody-guesses.' },
  webhook: {
    label: 'Signed webhook',
    address: 'Webhook address',
    hint: 'It gets JSON. Berth makes the signing secret.',
  },
  notion: {
    label: 'Comment on a Notion page',
    address: 'Page link',
    hint: 'Your Notion connection needs this page, and the capability to insert comments.',
  },
};
const STATUSES = {
  sent: { color: 'green', label: 'Sent' },
  queued: { color: 'yellow', label: 'Queued' },
  failed: { color: 'red', label: 'Not delivered' },
};

function ConnectionPicker(): ReactNode {
  const usable = useApi('/api/notion/connections').data?.connections.filter((each) => each.usable) ?? [];
  const labels = usable.map(({ mine, member, name }) => (mine ? name : `${member}/${name}`));
  return labels.length > 1 && <NativeSelect name="connection" label="Notion connection" data={labels} />;
}

function ChannelForm({ initial }: { initial: ChannelType }): ReactNode {
  const [type, setType] = useState(initial);
  const { address, hint } = CHANNELS[type];
  return (
    <DialogForm
      submit="Save"
      act={(fields) =>
        api('PUT', '/api/notices/channel', {
          type,
          address: textOf(fields, 'address') ?? '',
          token: textOf(fields, 'token'),
          connection: textOf(fields, 'connection'),
        })
      }
      done="Channel saved"
      onSuccess={({ signingSecret }) =>
        signingSecret &&
        showOnce(
          'The webhook’s signing secret',
          'Any Standard Webhooks library checks a message with it. It is not shown again.',
          'Signing secret',
          signingSecret,
        )
      }
    >
      <NativeSelect
        label="Send by"
        value={type}
        onChange={(event) => setType(event.currentTarget.value as ChannelType)}
        data={Object.entries(CHANNELS).map(([value, { label }]) => ({ value, label }))}
      />
      <TextInput name="address" label={address} description={hint} required autoComplete="off" data-autofocus />
      {(type === 'ntfy' || type === 'webhook') && (
        <PasswordInput name="token" label="Access token" description="Optional." autoComplete="off" />
      )}
      {type === 'notion' && <ConnectionPicker />}
    </DialogForm>
  );
}

function ChannelRow({ setting: { channel, hasFallback } }: { setting: Setting }): ReactNode {
  const { canChange } = useSession();
  const test = useAction(() => api('POST', '/api/notices/test'), {
    onSuccess: ({ sentTo, problem }) =>
      notifications.show({
        color: sentTo ? 'teal' : 'red',
        message: sentTo ? `Sent by ${sentTo}` : `Not delivered. ${problem ?? 'It still waits its turn.'}`,
        autoClose: 10_000,
      }),
  });
  const otherwise = hasFallback ? 'go to the server’s webhook, which others may read' : 'show only on this page';
  const remove = (): void =>
    confirm('Remove your channel?', `Your notices then ${otherwise}.`, {
      submit: 'Remove',
      act: () => api('DELETE', '/api/notices/channel'),
      done: 'Channel removed',
    });
  const choose = (): void => openDialog('Where your notices go', <ChannelForm initial={channel?.type ?? 'slack'} />);
  return (
    <Row
      title={channel ? CHANNELS[channel.type].label : 'No channel'}
      detail={channel?.target ?? `Your notices ${otherwise}.`}
    >
      {canChange && (channel || hasFallback) && (
        <Button variant="default" loading={test.isPending} onClick={() => test.mutate()}>
          Send a test
        </Button>
      )}
      {channel && (
        <Button variant="default" onClick={remove}>
          Remove
        </Button>
      )}
      {canChange && (
        <Button variant={channel ? 'default' : undefined} onClick={choose}>
          {channel ? 'Change' : 'Choose a channel'}
        </Button>
      )}
    </Row>
  );
}

function NoticeRow({ notice }: { notice: Setting['notices'][number] }): ReactNode {
  const { title, detail, status, createdAt, sentTo, problem } = notice;
  return (
    <Row
      title={title}
      badges={<Badge color={STATUSES[status].color}>{STATUSES[status].label}</Badge>}
      detail={
        <>
          {detail && <bdi style={{ display: 'block', whiteSpace: 'pre-wrap' }}>{detail}</bdi>}
          <Time at={createdAt} />
          {sentTo && ` · by ${sentTo}`}
          {problem && ` · ${problem}`}
        </>
      }
    />
  );
}

export function NoticesPage(): ReactNode {
  const setting = useApi('/api/notices', {}, { refetchInterval: REFRESH_MS });
  return (
    <Page
      title="Notices"
      about="How Berth reaches you when a command ends, a job fails, a call needs approval or an agent has something to say."
    >
      <Loaded query={setting}>
        {(loaded) => (
          <>
            <Rows>
              <ChannelRow setting={loaded} />
            </Rows>
            <Section title="Latest">
              {loaded.notices.length === 0 ? (
                <Empty icon={IconBell} title="No notices yet">
                  Ask an agent to tell you when a long command ends.
                </Empty>
              ) : (
                <Rows>
                  {loaded.notices.map((notice) => (
                    <NoticeRow key={notice.id} notice={notice} />
                  ))}
                </Rows>
              )}
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
