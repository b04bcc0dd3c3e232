/** One process that answers for any number of workspaces, with the daemon's real link and tunnel sessions and no sandbox. */
import { Tunnels } from '../../sandbox-image/daemon/egress/tunnels.ts';
import { createLinkServer } from '../../sandbox-image/daemon/link-server.ts';
import { WorkspacePaths } from '../../sandbox-image/daemon/paths.ts';
import { PROTOCOL_VERSION } from '../../sandbox-image/protocol/link.ts';

type Parts = Parameters<typeof createLinkServer>;

const TEXT = 'A small file.\n';
let linked = 0;

const calls: Partial<Parts[0]> = {
  'session.configure': () => ({ protocolVersion: PROTOCOL_VERSION, runningProcesses: 1 }),
  'secrets.mask': () => ({}),
  'egress.configure': () => ({}),
  'files.readText': ({ path }) => ({
    path,
    text: TEXT,
    size: TEXT.length,
    lineEnding: 'lf',
    encoding: 'utf-8',
    hasBOM: false,
    hasTrailingNewline: true,
    truncated: false,
  }),
};
const streams: Partial<Parts[1]> = {
  'egress.session': async () => ({
    output: {},
    serve(stream): Promise<void> | void {
      process.send?.(++linked);
      stream.once('close', () => process.send?.(--linked));
      return new Tunnels().attach(stream);
    },
  }),
};

createLinkServer(calls as Parts[0], streams as Parts[1], new WorkspacePaths('/')).listen(
  { path: process.argv[2], backlog: 4096 },
  () => process.send?.(0),
);
