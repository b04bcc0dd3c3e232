import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { NotionComments } from '../notion/public.ts';
import { Channels } from './channels.ts';
import { Courier } from './courier.ts';
import { noticeEndpoints } from './endpoints.ts';
import { Notices } from './notices.ts';
import { Queue } from './queue.ts';
import { sendNotice } from './send-notice.ts';
import { Sender } from './sender.ts';
import type { NoticesSettings } from './settings.ts';
import { noticeStep } from './step.ts';

interface Dependencies {
  settings: NoticesSettings;
  log: Logger;
  database: Database;
  vault: Vault;
  masking: Masking;
  addresses: Addresses;
  members: Members;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
  notionComments: NotionComments;
}

/** Brings each `notice` event to the channel that its member chose. */
export const noticesFeature = defineFeature((deps: Dependencies) => {
  const parts = { channels: new Channels(deps), queue: new Queue(deps), sender: new Sender(deps) };
  const courier = new Courier(deps, parts);
  const notices = new Notices(deps, { ...parts, courier });
  deps.events.on('notice', (notice) => {
    try {
      notices.post(notice);
    } catch (error) {
      deps.log.warn({ err: error }, 'A notice could not be queued');
    }
  });
  return {
    tools: [sendNotice(notices)],
    endpoints: noticeEndpoints(deps, { ...parts, courier, notices }),
    steps: { notices: noticeStep(notices) },
    start: () => courier.wake(),
    close: () => courier.close(),
  };
});
