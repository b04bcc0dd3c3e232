import { text as readText } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { HandoverView, handoverEndpoints } from './endpoints.ts';
import type { EntryView } from './handover.ts';

type HandoverEndpoint = EndpointsOf<typeof handoverEndpoints>;
type Options = OutputOptions & { description?: string; set?: string; dismiss?: boolean };

const PATH = '/api/workspaces/:workspace/notes';

function listing(heading: string, entries: EntryView[]): string | undefined {
  const rows = entries.map(({ at, what, outcome, by }) => [
    `${at.slice(0, 16).replace('T', ' ')} UTC`,
    what,
    outcome,
    by,
  ]);
  return rows.length > 0 ? table(['TIME', heading, 'OUTCOME', 'BY'], rows) : undefined;
}

function describeHandover({ description, notes, notesBy, notesAt, failures, recent }: HandoverView): string {
  // Agents write the notes, so nothing in them may steer the terminal.
  const shown = notes.replace(/[^\P{Cc}\n\t]/gu, '\ufffd');
  const written = notes ? `${shown}\n(${notesBy}, ${notesAt})` : 'There are no notes.';
  return [description, written, listing('FAILED', failures), listing('LATELY', recent)].filter(Boolean).join('\n\n');
}

async function notes(api: Api<HandoverEndpoint>, workspace: string, options: Options): Promise<void> {
  const { description, set, dismiss } = options;
  const change = { description, notes: set === '-' ? await readText(process.stdin) : set, dismissFailures: dismiss };
  const isChange = Object.values(change).some((value) => value !== undefined);
  const view = await (isChange ? api('PATCH', PATH, { workspace, ...change }) : api('GET', PATH, { workspace }));
  print(options, view, describeHandover(view));
}

export function handoverCommands(program: Command, { api }: ApiContext<HandoverEndpoint>): void {
  program
    .command('notes')
    .description("show or change a workspace's notes, with what happened lately")
    .argument('[workspace]', 'its name', 'default')
    .option('--set <text>', 'replace the notes; - reads them from standard input')
    .option('--description <text>', 'say in one line what it is for')
    .option('--dismiss', 'stop showing its failures')
    .option(...JSON_OPTION)
    .action((workspace, options) => notes(api, workspace, options));
}
