import assert from 'node:assert/strict';
import type { BrokeredHost } from '../support/brokered-host.ts';
import type { Client } from '../support/client.ts';
import type { Random } from '../support/random.ts';
import { runSavedJob } from './saved-job.ts';

/** One client's place. Every job leaves a fresh word in its reply, so a reply meant for another cannot pass. */
export interface Desk {
  client: Client;
  host: BrokeredHost;
  random: Random;
  workspace: string;
  /** A folder that only this client writes. */
  folder: string;
  /** What its file holds. */
  word: string;
  start: { checkpoint: string; word: string };
}

type Job = (desk: Desk) => Promise<void>;

const FILLER = 'A line of the size that source code has, give or take a few characters.\n'.repeat(40);
export const textWith = (word: string): string => `${word}\n${FILLER}`;
export const fileIn = (folder: string): string => `${folder}/notes.txt`;

async function read({ client, folder, word }: Desk): Promise<void> {
  assert.equal((await client.call('read_text_file', { path: fileIn(folder) })).text, textWith(word));
}

/** A job that puts a new word in the client's file, and reads it back. */
function changing(change: (desk: Desk, path: string, word: string) => Promise<unknown>): Job {
  return async (desk) => {
    const word = desk.random.word();
    await change(desk, fileIn(desk.folder), word);
    desk.word = word;
    await read(desk);
  };
}

const write = changing(({ client }, path, word) => client.call('write_text_file', { path, content: textWith(word) }));

const edit = changing(({ client, word: old }, path, word) =>
  client.call('edit_text_file', { path, edits: [{ old_string: old, new_string: word }], request_id: word }),
);

const patch = changing(({ client, word: old }, path, word) =>
  client.call('apply_patch', { patch: `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-${old}\n+${word}\n` }),
);

async function search({ client, folder, word }: Desk): Promise<void> {
  const matches = await client.searchText({ pattern: word });
  assert.deepEqual(
    matches.map(({ file }) => file),
    [fileIn(folder)],
  );
}

async function glob({ client, folder }: Desk): Promise<void> {
  assert.deepEqual((await client.call('glob_files', { pattern: `${folder}/*.txt` })).files, [fileIn(folder)]);
}

async function command({ client, random, workspace }: Desk): Promise<void> {
  const word = random.word();
  assert.equal(await client.sh(`echo ${word} $SOAK_WORKSPACE`), `${word} ${workspace}\n`);
}

async function longOutput({ client, random }: Desk): Promise<void> {
  const word = random.word();
  assert.match(await client.sh(`seq 20000; echo ${word}`), new RegExp(`^1\n[^]*\n20000\n${word}\n$`));
}

async function converse({ client, random }: Desk): Promise<void> {
  const word = random.word();
  const launch = { command: 'read -r line; echo "got $line"; sleep 600', tty: random.chance(0.5), wait_ms: 0 };
  const { id } = await client.call('start_background_process', launch);
  const answer = await client.call('write_process_input', { id, text: `${word}\n`, wait_for: `got ${word}` });
  assert.equal(answer.waitResult, 'met');
  assert.equal((await client.call('stop_background_process', { id })).status, 'exited');
}

async function mistake({ client, random }: Desk): Promise<void> {
  const path = random.word();
  const { code, data } = await client.attempt('read_text_file', { path });
  assert.equal(code, 'E_NOT_FOUND');
  assert.match(data.message, new RegExp(path));
}

async function restore(desk: Desk): Promise<void> {
  await desk.client.call('restore_checkpoint', { id: desk.start.checkpoint, paths: [desk.folder] });
  desk.word = desk.start.word;
  await read(desk);
}

async function brokered({ client, host, random }: Desk): Promise<void> {
  assert.ok(await host.request(client, random.word()), 'the request failed');
}

const savedJob: Job = ({ client, folder, random }) => runSavedJob(client, folder, random.word());

export const JOBS = {
  savedJob,
  brokered,
  read,
  command,
  write,
  edit,
  search,
  patch,
  glob,
  mistake,
  converse,
  longOutput,
  restore,
};
type JobName = keyof typeof JOBS;

const PERCENT: Record<JobName, number> = {
  read: 24,
  brokered: 4,
  savedJob: 2,
  command: 18,
  write: 10,
  edit: 10,
  search: 8,
  patch: 5,
  glob: 5,
  mistake: 5,
  converse: 4,
  longOutput: 4,
  restore: 1,
};

/** Each job's name, as often as it is to be drawn. */
export const MIX: JobName[] = Object.entries(PERCENT).flatMap(([name, percent]) => Array(percent).fill(name));

/**
 * Runs as many commands as a workspace keeps logs of, which at the soak's pace would take the whole run. The number
 * varies, so that workspaces do not all drop their old logs at the same time.
 */
export async function fillLogs(desk: Desk): Promise<void> {
  const commands = MIX.filter((name) => name === 'command' || name === 'longOutput');
  for (let left = 50 + desk.random.below(50); left > 0; left--) await JOBS[desk.random.pick(commands)](desk);
}
