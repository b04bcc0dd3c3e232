import { Readable } from 'node:stream';
import { z } from 'zod';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { endpoint, readInput } from '../../kernel/http/endpoint.ts';
import { wholeNumber } from '../../lib/settings/values.ts';
import { ChainVerifier, chainReport } from './chain.ts';
import { AuditFilter, type FilterInput, filterInput } from './filter.ts';
import { CURSOR, searchAudit } from './search.ts';
import { Unfinished } from './unfinished.ts';
import { entryView } from './view.ts';

interface Dependencies {
  audit: AuditLog;
  events: Events;
}

/**
 * Only owners may read the log, because its entries refer to members and workspaces by name, and a name can be reused.
 */
export const auditFeature = defineFeature(({ audit, events }: Dependencies) => {
  const verifier = new ChainVerifier(audit.folder, () => audit.newest);
  const unfinished = new Unfinished({ audit, events });
  const filterOf = (input: FilterInput): AuditFilter =>
    new AuditFilter(input, input.unfinished ? unfinished.snapshot() : undefined);
  const csvInput = z.strictObject(filterInput);
  return {
    endpoints: [
      endpoint({
        method: 'GET',
        path: '/api/audit',
        access: 'owner',
        summary: 'Search the audit log, newest first',
        input: {
          ...filterInput,
          limit: wholeNumber(1, 1000).default(100),
          cursor: z.string().regex(CURSOR, { error: 'expected the nextCursor of an earlier reply' }).optional(),
        },
        output: z.object({
          entries: z.array(entryView),
          nextCursor: z.string().nullable().describe('Null at the end. Until then a page can be short, or empty.'),
        }),
        handle: (input) => searchAudit(audit.folder, filterOf(input), input),
      }),
      endpoint({
        method: 'GET',
        path: '/api/audit/chain',
        access: 'owner',
        summary: "Check the audit log's hash chain",
        input: {},
        output: chainReport,
        handle: () => verifier.verify(),
      }),
    ],
    routes(app): void {
      const openapi = { summary: 'Export the audit log, newest first', query: filterInput, produces: 'text/csv' };
      const config = { access: 'owner', openapi } as const;
      app.get('/api/audit.csv', { config, exposeHeadRoute: false }, async (request, reply) => {
        const filter = filterOf(readInput(csvInput, request.query));
        const { auditCsv } = await import('./csv.ts');
        return reply
          .headers({
            'content-type': 'text/csv; charset=utf-8',
            'content-disposition': `attachment; filename="berth-audit-${new Date().toISOString().slice(0, 10)}.csv"`,
            'cache-control': 'no-store',
            'x-content-type-options': 'nosniff',
          })
          .send(Readable.from(auditCsv(audit.folder, filter), { highWaterMark: 1 }));
      });
    },
  };
});
