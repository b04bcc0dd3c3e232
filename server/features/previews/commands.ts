import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { previewEndpoints } from './endpoints.ts';

type PreviewEndpoint = EndpointsOf<typeof previewEndpoints>;
type PreviewApi = Api<PreviewEndpoint>;

async function list(api: PreviewApi, options: OutputOptions & { workspace?: string }): Promise<void> {
  const { previews } = await api('GET', '/api/previews', { workspace: options.workspace || undefined });
  const columns = ['id', 'workspace', 'port', 'member', 'access', 'expiresAt', 'origin'] as const;
  const rows = previews.map((preview) => columns.map((column) => preview[column]));
  print(options, previews, table(['ID', 'WORKSPACE', 'PORT', 'MEMBER', 'ACCESS', 'EXPIRES', 'ADDRESS'], rows));
}

async function open(api: PreviewApi, id: string, options: OutputOptions): Promise<void> {
  const link = await api('POST', '/api/previews/:id/open', { id });
  print(options, link, link.url);
}

async function revoke(api: PreviewApi, id: string, options: OutputOptions): Promise<void> {
  const revoked = await api('DELETE', '/api/previews/:id', { id });
  print(options, revoked, `Revoked ${revoked.id}.`);
}

export function previewsCommands(program: Command, { api }: ApiContext<PreviewEndpoint>): void {
  const previews = program.command('previews').description('list, open or revoke shared previews');
  previews
    .command('list', { isDefault: true })
    .description('print the live previews')
    .option('--workspace <name>', 'only this workspace')
    .option(...JSON_OPTION)
    .action((options) => list(api, options));
  previews
    .command('open <id>')
    .description('print a link that opens a preview once, within a minute')
    .option(...JSON_OPTION)
    .action((id, options) => open(api, id, options));
  previews
    .command('revoke <id>')
    .description('end a preview, and cut its open connections')
    .option(...JSON_OPTION)
    .action((id, options) => revoke(api, id, options));
}
