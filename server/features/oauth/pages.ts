import { problemNotice } from '../../kernel/http/forms.ts';
import { type Html, html, type Page } from '../../kernel/http/page.ts';
import { hasRole, type Member, type Scope } from '../../kernel/identity/caller.ts';
import { TOOL_GROUPS } from '../../kernel/identity/tool-groups.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import type { StoredClient } from './client-metadata.ts';
import { isDocumentAddress } from './clients.ts';

/** `tasks` is not offered, because every caller has it. */
export const OFFERED_GROUPS = TOOL_GROUPS.filter((group) => group !== 'tasks');

export interface Consent {
  member: Member;
  client: StoredClient;
  redirectUri: string;
  /** The page's own path, to return to after signing in as someone else. */
  path: string;
  workspaces: string[];
  /** The client's MCP URL names this workspace, so there is no choice. */
  pinned?: string;
}

/** Keeps the two ways of choosing workspaces from contradicting each other. */
const SCRIPT = `document.forms[0].addEventListener('change', ({ target: { name, value, form } }) => {
  if (name === 'workspace') form.reach.value = 'some';
  if (name === 'reach' && value === 'all') for (const box of form.querySelectorAll('[name=workspace]')) box.checked = false;
});`;

export function failurePage(reason: string): Page {
  return {
    title: 'The client cannot connect',
    body: html`${problemNotice(reason)}<p>Nothing was granted. Go back to the client and start connecting again.</p>`,
  };
}

export const CLOSED_PAGE: Page = {
  title: 'This request is not open',
  body: html`<p>It is finished, is over an hour old, or was started in another browser.</p>
<p>If the client is not connected, go back to it and start connecting again.</p>`,
};

/** For whoever comes back to a consent page that they have answered. */
export function answeredPage(clientName: string, isAllowed: boolean): Page {
  return {
    title: `You ${isAllowed ? 'allowed' : 'denied'} ${clientName}`,
    body: isAllowed
      ? html`<p>You can close this page. If the client is not connected, start connecting there again.</p>
<a class="button" href="/console/settings/tokens">See your grants</a>`
      : html`<p>It got no access. You can close this page.</p>`,
  };
}

/** The host that receives the authorization code. It is the only thing on the page that a client cannot fake. */
export function redirectHostOf(redirectUri: string): string {
  const { protocol, host } = new URL(redirectUri);
  return protocol === 'http:' || protocol === 'https:' ? host : `${protocol}//${host}`;
}

function option(type: 'radio' | 'checkbox', name: string, value: string, isChosen: boolean, label: string): Html {
  return html`<label><input type="${type}" name="${name}" value="${value}"${isChosen && html` checked`}> ${label}</label>`;
}

function identity({ client, redirectUri }: Consent): Html {
  const { protocol, hostname } = new URL(redirectUri);
  const isLocal = isLoopback(hostname) || protocol !== 'https:';
  const source = isDocumentAddress(client.client_id)
    ? html`Its name comes from <strong>${new URL(client.client_id).host}</strong>.`
    : 'It chose its name itself.';
  return html`<p>Access goes to <strong>${redirectHostOf(redirectUri)}</strong>${isLocal && ', a program on this device'}.
${source} Allow it only if you have just started connecting it yourself.</p>`;
}

function workspaceChoice({ workspaces, pinned }: Consent, chosen: Scope): Html {
  if (pinned) return html`<p>It will reach the workspace <strong>${pinned}</strong> only.</p>`;
  return html`<fieldset><legend>Workspaces</legend>
${option('radio', 'reach', 'all', !chosen.workspaces, 'All of mine, and those that it creates')}
${option('radio', 'reach', 'some', Boolean(chosen.workspaces), 'Only these:')}
<div class="nested">${workspaces.map((name) => option('checkbox', 'workspace', name, chosen.workspaces?.includes(name) ?? false, name))}</div></fieldset>`;
}

export function consentPage(consent: Consent, chosen: Scope = {}, problem?: string): Page {
  const { member, client, path } = consent;
  const mayChange = hasRole(member, 'member');
  return {
    title: `Connect ${client.client_name}?`,
    script: SCRIPT,
    // Any target is allowed, because the client's callback may redirect again, to any site or app.
    formTargets: 'any',
    body: html`${identity(consent)}${problemNotice(problem)}<form method="post">${workspaceChoice(consent, chosen)}
<fieldset><legend>Access</legend>
${mayChange && option('radio', 'access', 'full', !chosen.readOnly, 'Read and change files, and run commands')}
${option('radio', 'access', 'read', !mayChange || chosen.readOnly === true, 'Read only')}</fieldset>
<details${(chosen.groups || chosen.compact) && html` open`}><summary>Tools</summary><fieldset><legend>Groups</legend>
${OFFERED_GROUPS.map((group) => option('checkbox', 'group', group, chosen.groups?.includes(group) ?? true, group))}</fieldset>
${option('checkbox', 'compact', 'yes', chosen.compact === true, 'List only three tools, which lead to the rest')}</details>
<button name="decision" value="allow">Allow</button><button name="decision" value="deny" class="secondary">Deny</button></form>
<form method="post" action="/sign-out"><input type="hidden" name="next" value="${path}">
<p class="muted">It will act as <strong>${member.name}</strong>. <button class="link">Sign in as someone else</button></p></form>`,
  };
}
