import { browserOperations } from './browser.ts';
import { devcontainerOperations } from './devcontainer.ts';
import { documentOperations } from './documents.ts';
import { egressOperations, egressStreams } from './egress.ts';
import { fileOperations } from './files.ts';
import { gitOperations } from './git.ts';
import { historyOperations, historyStreams } from './history.ts';
import { jobOperations } from './jobs.ts';
import { lspOperations } from './lsp.ts';
import { portOperations, portStreams } from './ports.ts';
import { processOperations, processStreams } from './processes.ts';
import { pythonOperations } from './python.ts';
import { remoteOperations, remoteStreams } from './remote.ts';
import { searchOperations } from './search.ts';
import { secretOperations } from './secrets.ts';
import { serviceOperations } from './services.ts';
import { sessionOperations } from './session.ts';
import { transferOperations, transferStreams } from './transfer.ts';

/** JSON in, JSON out. */
export const operations = {
  ...sessionOperations,
  ...fileOperations,
  ...searchOperations,
  ...processOperations,
  ...serviceOperations,
  ...portOperations,
  ...browserOperations,
  ...historyOperations,
  ...transferOperations,
  ...documentOperations,
  ...lspOperations,
  ...pythonOperations,
  ...gitOperations,
  ...jobOperations,
  ...devcontainerOperations,
  ...secretOperations,
  ...egressOperations,
  ...remoteOperations,
};

/** A small JSON message each way, then bytes in both directions. */
export const streams = {
  ...processStreams,
  ...portStreams,
  ...historyStreams,
  ...transferStreams,
  ...remoteStreams,
  ...egressStreams,
};

export type Operations = typeof operations;
export type Streams = typeof streams;
