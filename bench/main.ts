import { cpus, totalmem } from 'node:os';
import { Argument, program } from 'commander';
import { measureBroker } from './broker.ts';
import { type CallOptions, measureCalls } from './calls.ts';
import { measureConsole } from './console.ts';
import { measureGrowth } from './growth.ts';
import { measureHistory } from './history.ts';
import { measureMany } from './many.ts';
import { measureOutput } from './output.ts';
import { peerAt } from './peers.ts';
import { measurePrepared } from './prepared.ts';
import { measurePreviews } from './previews.ts';
import { measureSearch } from './search.ts';
import { measureSsh } from './ssh.ts';
import { measureStandardJobs } from './standard-jobs.ts';
import { type Row, TABLE_HEAD, tableLine } from './support/report.ts';
import { measureTransfer } from './transfer.ts';
import { measureWorkspaces } from './workspaces.ts';

const PARTS: Record<string, (options: CallOptions) => Promise<Row[]>> = {
  prepared: measurePrepared,
  history: measureHistory,
  jobs: measureStandardJobs,
  workspaces: measureWorkspaces,
  calls: measureCalls,
  search: measureSearch,
  output: measureOutput,
  previews: measurePreviews,
  transfer: measureTransfer,
  broker: measureBroker,
  ssh: measureSsh,
  console: measureConsole,
  many: measureMany,
  growth: measureGrowth,
};

program
  .name('npm run bench --')
  .addArgument(new Argument('[parts...]', 'what to measure; all if none is named').choices(Object.keys(PARTS)))
  .option(
    '--peer <url>',
    "a server with Berth's tool names, in whose workspace one file is written; its token is PEER_TOKEN",
  )
  .option('--peer-name <name>', 'what to call it', 'the peer')
  .option('--no-npm-peers', 'leave out the two peers that are installed from npm')
  .parse();

const { peer, peerName, npmPeers } = program.opts<{ peer?: string; peerName: string; npmPeers: boolean }>();
const rival = peer ? await peerAt(peerName, peer, process.env.PEER_TOKEN ?? '') : undefined;

const memory = (totalmem() / 2 ** 30).toFixed(0);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, ${memory} GB, Node ${process.version}\n\n${TABLE_HEAD}`);
for (const [name, measure] of Object.entries(PARTS)) {
  if (program.args.length > 0 && !program.args.includes(name)) continue;
  for (const row of await measure({ rival, npmPeers })) console.log(tableLine(row));
}
