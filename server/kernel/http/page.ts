import { createHash } from 'node:crypto';
import type { FastifyReply } from 'fastify';

/** Markup that is safe to send, because `html` made it. */
export class Html {
  constructor(readonly markup: string) {}
}

type Part = Html | string | number | false | null | undefined | Part[];

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(markupOf).join('');
  if (part === false || part === null || part === undefined) return '';
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template in which every value stays text, unless it is itself `html`. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(String.raw({ raw: strings }, ...parts.map(markupOf)));
}

const STYLE = `
:root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--text:#1a1d23;--muted:#5c6470;--line:#d9dde3;--accent:#0b7285;--danger:#c92a2a}
@media(prefers-color-scheme:dark){:root{--page:#16181d;--card:#22252b;--text:#e6e8eb;--muted:#9aa3af;--line:#3a3f48;--accent:#1098ad;--danger:#ff8787}}
*{box-sizing:border-box}body{margin:0;padding:8vh 16px 16px;background:var(--page);color:var(--text);font:16px/1.5 system-ui,sans-serif}
main{max-width:32rem;margin:auto;padding:28px;background:var(--card);border:1px solid var(--line);border-radius:12px;overflow-wrap:anywhere}
h1{margin:4px 0 12px;font-size:1.35rem;line-height:1.3}a{color:var(--accent)}.muted{color:var(--muted);font-size:.9rem}.error{color:var(--danger)}
label{display:block;margin:12px 0}fieldset{margin:16px 0;border:1px solid var(--line);border-radius:8px}fieldset label{margin:6px 0}
input:not([type=checkbox],[type=radio]),select,textarea,progress{display:block;width:100%;margin-top:4px}
input,select,textarea{padding:10px;font:inherit;color:inherit;background:none;border:1px solid var(--line);border-radius:8px;accent-color:var(--accent)}
button,.button{display:inline-block;margin:8px 8px 0 0;padding:10px 18px;font:inherit;font-weight:600;color:#fff;background:var(--accent);border:1px solid var(--accent);border-radius:8px;cursor:pointer;text-decoration:none}
.secondary{color:inherit;background:none;border-color:var(--line)}.nested{margin-left:26px}summary{cursor:pointer}
.link{margin:0;padding:0;font-weight:inherit;color:var(--accent);background:none;border:0;text-decoration:underline}
ins,del{text-decoration:none;background:#2f9e4433}del{background:#e0313133}
fieldset label{padding-left:26px;text-indent:-26px}@media(max-width:480px){body{padding-top:16px}main{padding:20px}}
pre{padding:12px;background:var(--page);border-radius:8px;white-space:pre-wrap;font-size:.875rem}`;

/**
 * Sends a form once, because a second request would cancel the first one's reply and then find its work done. The
 * second click of a double click never counts, since it may land on the next page. Back asks the server again.
 */
const FORM_SCRIPT = `{let sentAt = 0;
addEventListener('click', (event) => event.detail > 1 && event.preventDefault(), true);
addEventListener('submit', (event) => Date.now() - sentAt < 10000 ? event.preventDefault() : (sentAt = Date.now()));
addEventListener('pageshow', (event) => event.persisted && location.replace(location.href));}`;

export interface Page {
  title: string;
  body: Html;
  /** Berth's own code, run at the end of the page. Data reaches it through attributes. */
  script?: string;
  /** Origins besides the page's own that a form may go to. Browsers apply this to the redirects that follow, too. */
  formTargets?: string[] | 'any';
}

function cspHash(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

/** One of Berth's small pages: uncached, unframed, and able to load nothing. */
export function renderPage({ title, body, script, formTargets = [] }: Page): {
  headers: Record<string, string>;
  markup: string;
} {
  const scripts = [body.markup.includes('<form') && FORM_SCRIPT, script].filter((each) => typeof each === 'string');
  const policy = [
    "default-src 'none'",
    // For the empty icon, without which Firefox asks for /favicon.ico and reports the refusal.
    'img-src data:',
    `style-src ${cspHash(STYLE)}`,
    ...(scripts.length > 0 ? [`script-src ${scripts.map(cspHash).join(' ')}`] : []),
    ...(script ? ["connect-src 'self'"] : []),
    ...(formTargets === 'any' ? [] : [`form-action ${["'self'", ...formTargets].join(' ')}`]),
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ];
  const { markup } = html`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1"><link rel="icon" href="data:,"><title>${title} · Berth</title><style>${new Html(STYLE)}</style>
<main><div class="muted">Berth</div><h1>${title}</h1>${body}</main>${scripts.map((each) => html`<script>${new Html(each)}</script>`)}</html>`;
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': policy.join('; '),
    'cache-control': 'no-store',
    // Not `no-referrer`, under which a browser posts forms with `Origin: null`.
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'x-robots-tag': 'noindex',
  };
  return { headers, markup };
}

export function sendPage(reply: FastifyReply, page: Page, status = 200): FastifyReply {
  const { headers, markup } = renderPage(page);
  return reply.code(status).headers(headers).send(markup);
}
