import type { CommandEnvironment } from './environment.ts';
import type { FileWriter } from './files/writing/writer.ts';
import type { WorkspacePaths } from './paths.ts';

/** What every part of the daemon is given. */
export interface DaemonContext {
  paths: WorkspacePaths;
  writer: FileWriter;
  environment: CommandEnvironment;
  /** For the daemon's own records. It lasts as long as the workspace and lies outside the project's files. */
  stateDir: string;
  /** Holds `rg`, the unbundled packages, the Python kernel, and a `<name>.js` for each `<name>.entry.ts` of the daemon. */
  bundleDir: string;
}
