import type { FastifyInstance } from 'fastify';
import { html, sendPage } from '../../kernel/http/page.ts';
import { noticePage } from './pages.ts';
import type { Previews } from './previews.ts';

export function registerPreviewRoutes(app: FastifyInstance, previews: Previews): void {
  // Says whether a hostname should get a certificate. It answers only requests that came through no proxy.
  app.get<{ Querystring: { domain?: unknown } }>(
    '/previews/ask',
    { config: { access: 'public', internal: true } },
    async ({ headers, query }, reply) => {
      const isLive = !headers['x-forwarded-for'] && previews.liveAt(String(query.domain)).length > 0;
      return reply.code(isLive ? 200 : 404).send();
    },
  );

  // Sends a signed-in member back to a preview with a preview link, because its origin never sees the sign-in cookie.
  app.get<{ Params: { id: string }; Querystring: { to?: unknown } }>(
    '/previews/:id/enter',
    { config: { access: 'viewer' } },
    async (request, reply) => {
      reply.header('cache-control', 'no-store');
      const { member } = request;
      const preview = previews.records.find(request.params.id);
      // Only team previews are opened this way, because any page can send a browser here.
      if (preview?.access !== 'team' || !previews.workspaceOf(preview)) {
        const { page, status } = noticePage('vacant');
        return sendPage(reply, page, status);
      }
      if (!previews.mayOpen(member, preview)) {
        const body = html`<p>You are signed in as ${member.name}. An owner can add you to the workspace.</p>`;
        return sendPage(reply, { title: "This preview is for its workspace's members", body }, 403);
      }
      const to = encodeURIComponent(String(request.query.to ?? '/'));
      return reply.redirect(`${previews.linkFor(preview, member)}&to=${to}`, 303);
    },
  );
}
