import type { Command } from 'commander';
import type { AuditEntry } from '../../kernel/audit/entry.ts';
import { auditFolder } from '../../kernel/audit/files.ts';
import { entriesNewestFirst } from '../../kernel/audit/read.ts';
import type { CommandContext } from '../../kernel/cli/context.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { count } from '../../lib/cli/count.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { verifyChain } from './chain.ts';
import type { auditFeature } from './feature.ts';

type Context = CommandContext<Settings, ReturnType<typeof auditFeature>['endpoints'][number]>;

interface ListOptions extends OutputOptions {
  limit: number;
  workspace?: string;
  member?: string;
  tool?: string;
  flagged?: boolean;
}

/** Reads the files themselves, so that it works on a stopped server or a copy, and trusts no running one. */
function folderOf(context: Context): string {
  return auditFolder(context.settings().BERTH_DATA_DIR);
}

async function* newestFirst(context: Context, { workspace, member, tool }: ListOptions): AsyncGenerator<AuditEntry> {
  if (!context.isRemote()) return yield* entriesNewestFirst(folderOf(context));
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await context.api('GET', '/api/audit', { workspace, member, tool, cursor, limit: 1000 });
    yield* page.entries.map(({ summary: _summary, unfinished: _unfinished, ...entry }) => entry);
    cursor = page.nextCursor;
  }
}

async function list(context: Context, options: ListOptions): Promise<void> {
  const entries: AuditEntry[] = [];
  const finished = new Set<string | undefined>();
  for await (const entry of newestFirst(context, options)) {
    if (entry.event === 'call' && entry.outcome !== 'repeated') finished.add(entry.callId);
    // A start is worth a row only where its end is missing.
    if (entry.event === 'call.started' && finished.delete(entry.callId)) continue;
    if ((['workspace', 'member', 'tool'] as const).some((field) => options[field] && entry[field] !== options[field]))
      continue;
    if (options.flagged && !entry.flags) continue;
    if (entries.push(entry) >= options.limit) break;
  }
  const rows = entries
    .reverse()
    .map((entry) => [
      entry.time.slice(0, 19),
      [entry.member, entry.token].filter(Boolean).join('/') || entry.address,
      entry.workspace,
      entry.tool ?? entry.event,
      entry.outcome ?? (entry.event === 'call.started' ? 'unfinished' : undefined),
      entry.durationMs,
      [entry.flags && `[${entry.flags.join(', ')}]`, JSON.stringify(entry.input), entry.detail]
        .filter(Boolean)
        .join(' ')
        .slice(0, 160),
    ]);
  print(options, entries, table(['TIME (UTC)', 'WHO', 'WORKSPACE', 'WHAT', 'OUTCOME', 'MS', 'DETAIL'], rows));
}

async function verify(context: Context, options: OutputOptions): Promise<void> {
  const report = await (context.isRemote() ? context.api('GET', '/api/audit/chain') : verifyChain(folderOf(context)));
  const verdict = report.intact
    ? `The chain is intact: ${report.entries} entries, ending in ${report.head}.`
    : 'The chain is BROKEN.';
  print(options, report, [verdict, ...report.problems, ...report.notes].join('\n'));
  if (!report.intact) process.exitCode = 1;
}

export function auditCommands(program: Command, context: Context): void {
  const audit = program.command('audit').description('read or verify the audit log');
  audit
    .command('list', { isDefault: true })
    .description('print the newest entries')
    .option('-n, --limit <count>', 'how many', count, 50)
    .option('--workspace <name>', 'only this workspace')
    .option('--member <name>', 'only this member')
    .option('--tool <name>', 'only this tool')
    .option('--flagged', 'only calls that touch credentials or pipe a download to a shell')
    .option(...JSON_OPTION)
    .action((options) => list(context, options));
  audit
    .command('verify')
    .description('check the hash chain; exits with 1 if it is broken')
    .option(...JSON_OPTION)
    .action((options) => verify(context, options));
}
