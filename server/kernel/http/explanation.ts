import type { FastifyRequest } from 'fastify';
import { InvalidInput } from '../../lib/invalid-input.ts';
import type { Catalog } from '../calls/catalog.ts';
import { presentedToken } from '../identity/credentials.ts';
import { onlyReads, signInPath } from '../identity/sessions.ts';
import { html, type Page } from './page.ts';

/** A word that could name a tool, and is not quoted or part of a path. */
const BARE_NAME = /(?<=^|\s)[a-z]+(?:_[a-z]+)+(?=[.,;]?(?:\s|$))/g;

/** What a person is told of an error. Advice that names a tool is left out, because only an agent can follow it. */
export function explanationOf(error: Error, catalog: Catalog): string {
  if (error instanceof InvalidInput) return error.explanation;
  const [cause, ...advice] = error.message.split(/(?<=[.;]) /);
  const kept = advice.filter((clause) => !clause.match(BARE_NAME)?.some((name) => catalog.named(name)));
  return kept.length === advice.length ? error.message : [cause, ...kept].join(' ').replace(/;$/, '.');
}

/** Whether a browser will show the reply itself, as after a link or a form. Some libraries accept HTML too, but send a token. */
export function wantsPage({ headers, raw }: FastifyRequest): boolean {
  return headers.accept?.includes('text/html') === true && !presentedToken(raw);
}

export function errorPage({ raw, url, member }: FastifyRequest, status: number, explanation: string): Page {
  if (status === 401) {
    const body = html`<p>Nothing was changed. Sign in, and then try again.</p>
<a class="button" href="${signInPath(url)}">Sign in</a>`;
    return { title: 'Your sign-in has ended', body };
  }
  const home = html`<a class="button" href="/console">Open the console</a>`;
  if (status === 403 && member) {
    const body = html`<p>${explanation}</p>${home}
<form method="post" action="/sign-out"><input type="hidden" name="next" value="${url}">
<p class="muted">You are signed in as <strong>${member.name}</strong>, in the ${member.role} role.
<button class="link">Sign in as someone else</button></p></form>`;
    return { title: 'You may not do this', body };
  }
  const failure = onlyReads(raw) ? 'This page cannot be shown' : 'That did not work';
  return { title: status === 404 ? 'Nothing is here' : failure, body: html`<p>${explanation}</p>${home}` };
}
