import type { Logger } from 'pino';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { failed, ok, skipped, type Verdict } from '../../lib/check.ts';
import { Copier, reasonOf } from './copier.ts';
import type { AuditPostgresSettings } from './settings.ts';
import type { AuditTable } from './table.ts';

const KEPT = 'Entries wait in the local log meanwhile, up to BERTH_AUDIT_KEEP_MB.';

interface Dependencies {
  settings: AuditPostgresSettings;
  log: Logger;
  installationId: string;
  audit: AuditLog;
  events: Events;
}

export const auditPostgresFeature = defineFeature(({ settings, audit, installationId, log, events }: Dependencies) => {
  const url = settings.BERTH_AUDIT_DATABASE_URL;
  let copier: Copier | undefined;

  async function openTable(address: string): Promise<AuditTable> {
    return new (await import('./table.ts')).AuditTable(address, installationId);
  }

  async function check(): Promise<Verdict> {
    if (!url) return skipped('no copy in Postgres (BERTH_AUDIT_DATABASE_URL)');
    const table = await openTable(url);
    try {
      const copied = await table.prepare(audit.folder);
      // An empty insert detects a database role that may read but not write.
      await table.insert([]);
      if (copier?.problem) return failed(`The last try failed: ${copier.problem}`, `It is tried again soon. ${KEPT}`);
      return ok(`Postgres has the entries up to ${copied}, of ${audit.newest.seq}`);
    } catch (error) {
      const advice = /certificate/i.test(reasonOf(error))
        ? "Add sslrootcert=<the provider's CA file> to BERTH_AUDIT_DATABASE_URL."
        : 'Check the database and BERTH_AUDIT_DATABASE_URL.';
      return failed(reasonOf(error), `${advice} ${KEPT}`);
    } finally {
      table.close();
    }
  }

  return {
    checks: [{ name: 'audit copy', run: check }],
    async start(): Promise<void> {
      if (url) copier = new Copier(audit, await openTable(url), log, events);
    },
    close: () => copier?.close(),
  };
});
