import { Badge, Button } from '@mantine/core';
import { IconExternalLink, IconWorldWww } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { ListedPreview } from '../api/types.ts';
import { confirm } from '../components/dialogs.tsx';
import { Row, Rows, Section } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Mono } from '../components/text.tsx';
import { Time } from '../components/time.tsx';

const REFRESH = { refetchInterval: 3000 };

/** The tab is opened within the click, or a browser would take it for a pop-up. */
async function openPreview(id: string, tab: Window | null): Promise<void> {
  if (!tab) throw new Error('The browser blocked the new tab. Allow pop-ups for this page.');
  tab.opener = null;
  try {
    tab.location.href = (await api('POST', '/api/previews/:id/open', { id })).url;
  } catch (error) {
    tab.close();
    throw error;
  }
}

function FileLinks({ workspace }: { workspace: string }): ReactNode {
  const { canChange } = useSession();

  const { data } = useApi('/api/workspaces/:workspace/links', { workspace }, REFRESH);
  const withdraw = useAction((id: string) => api('DELETE', '/api/workspaces/:workspace/links/:id', { workspace, id }), {
    done: 'Link withdrawn',
  });
  if (!data?.links.length) return null;
  return (
    <Section title="File links" about="Whoever has one of these can download or upload.">
      <Rows>
        {data.links.map(({ id, kind, path, expiresAt }) => (
          <Row
            key={id}
            title={<Mono>{path}</Mono>}
            badges={<Badge color="gray">{kind}</Badge>}
            detail={
              <>
                Expires <Time at={expiresAt} />
              </>
            }
          >
            {canChange && (
              <Button size="xs" variant="default" onClick={() => withdraw.mutate(id)}>
                Withdraw
              </Button>
            )}
          </Row>
        ))}
      </Rows>
    </Section>
  );
}

export function PreviewsTab({ workspace }: { workspace: string }): ReactNode {
  const list = useApi('/api/previews', { workspace }, REFRESH);
  const opening = useAction(({ id, tab }: { id: string; tab: Window | null }) => openPreview(id, tab));
  const revoke = ({ id, port }: ListedPreview): void =>
    confirm(
      `Revoke the preview of port ${port}?`,
      'Its link stops working and its visitors are cut off. The app goes on running.',
      {
        submit: 'Revoke',
        act: () => api('DELETE', '/api/previews/:id', { id }),
        done: 'Preview revoked',
      },
    );
  return (
    <>
      <Loaded query={list}>
        {({ previews }) =>
          previews.length === 0 ? (
            <Empty icon={IconWorldWww} title="No previews">
              Ask the agent to share a preview of the app that it runs, and you can open it from here.
            </Empty>
          ) : (
            <Rows>
              {previews.map((preview) => (
                <Row
                  key={preview.id}
                  title={`Port ${preview.port}`}
                  badges={
                    <Badge color="gray">
                      {preview.access === 'team' ? 'For the team' : 'For whoever has the link'}
                    </Badge>
                  }
                  detail={
                    <>
                      {preview.origin} · shared by {preview.member} · expires <Time at={preview.expiresAt} />
                    </>
                  }
                >
                  <Button
                    size="xs"
                    leftSection={<IconExternalLink size={14} />}
                    onClick={() => opening.mutate({ id: preview.id, tab: open() })}
                  >
                    Open
                  </Button>
                  {preview.canRevoke && (
                    <Button size="xs" variant="default" onClick={() => revoke(preview)}>
                      Revoke
                    </Button>
                  )}
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      <FileLinks workspace={workspace} />
    </>
  );
}
