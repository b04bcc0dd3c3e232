import type { Client } from '../support/client.ts';
import type { CallGenerator, Plausible } from './generator.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** Files of every awkward kind, under the names that the bad values use. */
const FILES = `mkdir -p folder && cd folder && echo old > inner.txt && cd ..
printf 'old\\nsecond\\n' > file.txt; echo '# old' > notes.md; echo 'export const old = 1;' > code.ts
echo '{"cells":[],"nbformat":4}' > book.ipynb; echo ${PIXEL} | base64 -d > pixel.png
printf '\\0\\1\\2' > binary.bin; printf 'caf\\351' > latin1.txt; touch empty closed; chmod 0 closed
printf '\\211PNG\\r\\n' > broken.png; echo '%PDF-1.4' > broken.pdf; printf 'PK\\3\\4' > broken.docx; echo '{' > broken.ipynb
ln -s loop loop; ln -s nowhere dangling; ln -s /tmp out; mkfifo fifo`;

const PAGE = '<title>Page</title><input><input type=file><select><option>old</select><button>Go</button>';

/** `port` serves Notion's stand-in outside the workspace and the app inside, so an address leads to the run's own either way. */
export function plausibleValues(port: number, pageId: string): Plausible {
  const paths = ['file.txt', 'file.txt', 'notes.md', 'folder'];
  return {
    workspace: ['default'],
    from_workspace: ['default'],
    path: paths,
    paths,
    // What ends things gets things of its own, so that other calls go on finding theirs.
    from: ['empty', 'folder/inner.txt'],
    'delete_path.path': ['empty', 'folder/inner.txt'],
    cwd: ['folder'],
    'read_media_file.path': ['pixel.png'],
    'read_document.path': ['book.ipynb'],
    'lsp_query.path': ['code.ts'],
    'lsp_rename.path': ['code.ts'],
    'tool_execute.name': ['list_files', 'search_text'],
    'tool_describe.name': ['list_files'],
    old_string: ['old'],
    pattern: ['old', '*.txt'],
    patch: ['--- a/file.txt\n+++ b/file.txt\n@@ -1 +1 @@\n-old\n+old\n'],
    encoding: ['utf-8', 'latin1'],
    command: ['true', 'echo old'],
    script: ['1 + 1'],
    code: ['1 + 1'],
    ref: ['e2', 'e3', 'e4', 'e5'],
    keys: ['Enter'],
    key: ['Enter'],
    pages: ['1'],
    port: [port],
    url: [`http://127.0.0.1:${port}/`],
    width: [400],
    height: [300],
    pageId: [pageId],
    parentPageId: [pageId],
    source: [pageId],
    projectName: ['project'],
  };
}

/** Puts back what the calls so far have deleted, stopped or closed. */
export async function setScene(client: Client, generator: CallGenerator, port: number): Promise<void> {
  const { processes } = await client.call('list_background_processes');
  for (const { id, status } of processes)
    if (status === 'running') await client.call('stop_background_process', { id });
  await client.sh(`chmod -R u+rwX . && find . -mindepth 1 -delete\n${FILES}`);
  const checkpoint = (await client.call('create_checkpoint')).id;
  for (const name of ['restore_checkpoint.id', 'since', 'from_checkpoint']) generator.remember(name, checkpoint);

  const app = `require('http').createServer((_, reply) => reply.setHeader('content-type', 'text/html').end(process.env.PAGE)).listen(${port})`;
  const serving = { command: 'node -e "$APP"', env: { APP: app, PAGE }, wait_for_port: port };
  const { id: appId } = await client.call('start_background_process', serving);
  while ((await client.call('read_process_output', { id: appId, wait_for_port: port })).waitResult === 'timeout');
  for (const [name, tty] of Object.entries({
    id: true,
    'read_process_output.id': false,
    'stop_background_process.id': true,
  }))
    generator.remember(name, (await client.call('start_background_process', { command: 'cat', tty, wait_ms: 0 })).id);

  // Where there is no Chromium, the browser's tools are called all the same, and say so.
  const { data: status } = await client.attempt('browser_status');
  for (const { sessionId } of status.sessions ?? []) await client.attempt('browser_close', { session_id: sessionId });
  for (const name of ['session_id', 'browser_close.session_id']) {
    const { sessionId } = (await client.attempt('browser_open', { port })).data;
    if (sessionId) generator.remember(name, sessionId);
  }
}
