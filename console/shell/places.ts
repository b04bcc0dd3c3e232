import {
  type Icon,
  IconBell,
  IconBox,
  IconBrandNotion,
  IconGitBranch,
  IconHandStop,
  IconKey,
  IconListSearch,
  IconLock,
  IconNotes,
  IconPlugConnected,
  IconShieldCheck,
  IconStethoscope,
  IconTemplate,
  IconUsers,
  IconWorld,
} from '@tabler/icons-react';
import type { ComponentType } from 'react';
import type { MemberView } from '../api/types.ts';
import { ApprovalsPage } from '../approvals/approvals-page.tsx';
import { AuditPage } from '../audit/audit-page.tsx';
import { ConnectPage } from '../connect/connect-page.tsx';
import { GitPage } from '../settings/git/git-page.tsx';
import { HealthPage } from '../settings/health.tsx';
import { MembersPage } from '../settings/members.tsx';
import { NetworkPage } from '../settings/network.tsx';
import { NoticesPage } from '../settings/notices.tsx';
import { NotionPage } from '../settings/notion.tsx';
import { OrdersPage } from '../settings/policy/orders-page.tsx';
import { PolicyPage } from '../settings/policy/policy-page.tsx';
import { SecretsPage } from '../settings/secrets.tsx';
import { TemplatesPage } from '../settings/templates/templates-page.tsx';
import { TokensPage } from '../settings/tokens/tokens-page.tsx';
import { WorkspacesPage } from '../workspaces/workspaces-page.tsx';

export interface Place {
  path: string;
  label: string;
  icon: Icon;
  page: ComponentType;
  ownersOnly?: boolean;
}

/** The pages in the navigation, in its order. */
export const PLACES: Place[] = [
  { path: '/workspaces', label: 'Workspaces', icon: IconBox, page: WorkspacesPage },
  { path: '/approvals', label: 'Approvals', icon: IconHandStop, page: ApprovalsPage },
  { path: '/settings/notices', label: 'Notices', icon: IconBell, page: NoticesPage },
  { path: '/connect', label: 'Connect an agent', icon: IconPlugConnected, page: ConnectPage },
  { path: '/settings/templates', label: 'Templates', icon: IconTemplate, page: TemplatesPage, ownersOnly: true },
  { path: '/settings/members', label: 'Members', icon: IconUsers, page: MembersPage },
  { path: '/settings/tokens', label: 'Tokens and grants', icon: IconKey, page: TokensPage },
  { path: '/settings/policy', label: 'Policy', icon: IconShieldCheck, page: PolicyPage },
  { path: '/settings/orders', label: 'Standing orders', icon: IconNotes, page: OrdersPage },
  { path: '/settings/secrets', label: 'Secrets', icon: IconLock, page: SecretsPage, ownersOnly: true },
  { path: '/settings/git', label: 'Git', icon: IconGitBranch, page: GitPage },
  { path: '/settings/notion', label: 'Notion', icon: IconBrandNotion, page: NotionPage },
  { path: '/settings/network', label: 'Network', icon: IconWorld, page: NetworkPage },
  { path: '/settings/audit', label: 'Audit log', icon: IconListSearch, page: AuditPage, ownersOnly: true },
  { path: '/settings/health', label: 'Health', icon: IconStethoscope, page: HealthPage, ownersOnly: true },
];

export function mayOpen({ role }: MemberView, { ownersOnly }: Place): boolean {
  return !ownersOnly || role === 'owner';
}
