import { type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { html, type Page, renderPage } from '../../kernel/http/page.ts';

const ASK_AGAIN = 'Ask whoever sent it for a new link.';

/** No notice has the status 502 or 504, because Cloudflare replaces those with its own pages. */
const NOTICES = {
  private: [403, 'This preview is private', `It opens in the browser that first used its link. ${ASK_AGAIN}`],
  unknown: [404, 'This link is not valid', `Check that it was copied whole. ${ASK_AGAIN}`],
  vacant: [410, 'Nothing is shared here now', `The preview has expired or was stopped. ${ASK_AGAIN}`],
  expired: [410, 'This link has expired', ASK_AGAIN],
  stopped: [410, 'This preview was stopped', ASK_AGAIN],
  used: [410, 'This link has already been used', `A link opens its preview in one browser only. ${ASK_AGAIN}`],
  appDown: [503, 'The app is not running', 'The link is still good. Reload once the app has been started again.'],
  appFailed: [
    503,
    'The app gave no answer',
    'It may be restarting, or its port may not speak plain HTTP. Try reloading.',
  ],
  workspaceDown: [503, 'The workspace is not answering', 'The link is still good. Try again in a moment.'],
  otherOrigin: [403, 'Another page may not use this preview', 'Open the preview in a tab of its own.'],
  bypassedEdge: [403, "This request did not come through the server's proxy", 'Use the address in the link.'],
  outsideProject: [403, 'This file is outside the project', "A preview reaches only the shared app's own folder."],
  serviceWorker: [
    403,
    'Service workers are off here',
    'Apps take turns on this address, and one would outlast its app.',
  ],
  badRequest: [400, 'This request cannot be passed on', 'A preview takes plain paths, and upgrades to WebSocket.'],
} as const;

export type Notice = keyof typeof NOTICES;

/** What Berth itself says on a preview's origin: a notice, a page, or the headers of a redirect. */
export type Answer = Notice | Page | (OutgoingHttpHeaders & { location: string });

export function noticePage(notice: Notice): { page: Page; status: number } {
  const [status, title, text] = NOTICES[notice];
  return { status, page: { title, body: html`<p>${text}</p>` } };
}

/**
 * Opening a preview link takes a click, because programs that unfurl or scan links fetch them, and some run their
 * scripts.
 */
export function invitationPage(expiresAt: number): Page {
  const until = `${new Date(expiresAt).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  return {
    title: 'A preview was shared with you',
    body: html`<p>It is an app in development, running in somebody's workspace.</p>
<form method="post"><button autofocus>Open preview</button></form>
<p class="muted">The link works once. This browser then keeps access until ${until}.</p>`,
  };
}

/**
 * Sends Berth's own answer. If the app's reply has begun, it is cut off, which is the only way left to signal a
 * failure.
 */
export function sendAnswer(response: ServerResponse, answer: Answer): void {
  if (response.headersSent) {
    response.destroy();
  } else if (typeof answer === 'object' && 'location' in answer) {
    response.writeHead(303, { ...answer, 'cache-control': 'no-store' }).end();
  } else {
    const { page, status } = typeof answer === 'string' ? noticePage(answer) : { page: answer, status: 200 };
    const { headers, markup } = renderPage(page);
    response.writeHead(status, headers).end(markup);
  }
}

export function refuseUpgrade(socket: Duplex, reason: Notice | number): void {
  const status = typeof reason === 'number' ? reason : NOTICES[reason][0];
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  socket.end(head, () => socket.destroy());
}
