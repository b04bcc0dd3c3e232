import type { Command } from 'commander';
import { callApi } from '../../kernel/cli/control.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { ListedPreview } from './endpoints.ts';

async function list(options: OutputOptions & { workspace?: string }): Promise<void> {
  const query = options.workspace ? `?workspace=${encodeURIComponent(options.workspace)}` : '';
  const { previews } = await callApi<{ previews: ListedPreview[] }>('GET', `/api/previews${query}`);
  const columns = ['id', 'workspace', 'port', 'member', 'access', 'expiresAt', 'origin'] as const;
  const rows = previews.map((preview) => columns.map((column) => preview[column]));
  print(options, previews, table(['ID', 'WORKSPACE', 'PORT', 'MEMBER', 'ACCESS', 'EXPIRES', 'ADDRESS'], rows));
}

async function open(id: string, options: OutputOptions): Promise<void> {
  const link = await callApi<{ url: string }>('POST', `/api/previews/${encodeURIComponent(id)}/open`);
  print(options, link, link.url);
}

async function revoke(id: string, options: OutputOptions): Promise<void> {
  const revoked = await callApi<{ id: string }>('DELETE', `/api/previews/${encodeURIComponent(id)}`);
  print(options, revoked, `Revoked ${revoked.id}.`);
}

export function previewsCommands(program: Command): void {
  const previews = program.command('previews').description('list, open or revoke shared previews');
  previews
    .command('list', { isDefault: true })
    .description('print the live previews')
    .option('--workspace <name>', 'only this workspace')
    .option(...JSON_OPTION)
    .action(list);
  previews
    .command('open <id>')
    .description('print a link that opens a preview once, within a minute')
    .option(...JSON_OPTION)
    .action(open);
  previews
    .command('revoke <id>')
    .description('end a preview, and cut its open connections')
    .option(...JSON_OPTION)
    .action(revoke);
}
