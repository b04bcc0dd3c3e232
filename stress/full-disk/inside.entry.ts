import { join } from 'node:path';
import { exitOnSignals } from '../support/processes.ts';
import { Run } from '../support/run.ts';
import { fullDataFolder } from './data-folder.ts';
import { fullWhilePreparing } from './prepared.ts';
import { fullWorkspace } from './workspace.ts';

const [disks = '', options = ''] = process.argv.slice(2);
const run = new Run(JSON.parse(options), (line) => console.log(JSON.stringify(line)));

exitOnSignals();
if (run.includes('workspace')) await fullWorkspace(run, join(disks, 'workspace'));
process.env.TMPDIR = join(disks, 'data');
if (run.includes('data folder')) await fullDataFolder(run);
if (run.includes('prepared')) await fullWhilePreparing(run);
process.exit(0);
