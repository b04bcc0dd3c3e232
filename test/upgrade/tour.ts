import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { install } from '../code/install.ts';
import type { Berth } from '../support/berth.ts';
import { fieldsOf } from './schemas.ts';

const port = 3000;

/** Calls every released tool as a program of that time would, and gives the fields of the results. */
export async function tourOfTools(berth: Berth, compactToken: string) {
  const fields = new Set<string>();
  const called = new Set<string>();
  let agent = berth.agent;
  async function call(name: string, args: object = {}) {
    const { isError, text, data } = await agent.attempt(name, args);
    if (isError) throw new Error(`${name} failed: ${text}`);
    called.add(name);
    for (const field of fieldsOf(data, name)) fields.add(field);
    return data;
  }

  cpSync(join(import.meta.dirname, '../browser/fixtures/site.mjs'), join(berth.files, 'site.mjs'));
  install(berth, 'typescript-language-server', 'typescript');
  berth.write({
    'a.ts': 'export const one = 1;\nexport const two = one + one;\n',
    'book.ipynb': JSON.stringify({ nbformat: 4, cells: [{ cell_type: 'markdown', source: ['# Title'] }] }),
  });
  const checkpoint = await call('create_checkpoint', { label: 'first' });
  await call('create_directory', { path: 'folder' });
  await call('write_text_file', { path: 'folder/a.md', content: 'one\n' });
  await call('edit_text_file', { path: 'folder/a.md', edits: [{ old_string: 'one', new_string: 'two' }] });
  await call('apply_patch', { patch: '*** Begin Patch\n*** Add File: b.md\n+three\n*** End Patch' });
  await call('move_path', { from: 'b.md', to: 'c.md' });
  for (const name of ['read_text_file', 'read_bytes', 'share_file', 'delete_path']) await call(name, { path: 'c.md' });
  await call('request_upload', { path: 'uploads/' });
  await call('read_document', { path: 'book.ipynb' });
  await call('list_files', { depth: 2 });
  await call('search_text', { pattern: 'one', context_lines: 1 });
  await call('glob_files', { pattern: '*.md' });
  await call('lsp_query', { action: 'references', path: 'a.ts', line: 1, column: 14 });
  await call('lsp_rename', { path: 'a.ts', line: 1, column: 14, new_name: 'first' });
  await call('lsp_session_list');

  await call('run_terminal_command', { command: 'echo out; echo err >&2; exit 3' });
  await call('run_terminal_command', { command: 'sleep 600', wait_ms: 1 });
  const { id } = await call('start_background_process', { command: 'cat', tty: true, name: 'cat' });
  await call('write_process_input', { id, text: 'hello', keys: ['Enter'], wait_for: 'hello' });
  await call('read_process_output', { id, screen: true });
  await call('stop_background_process', { id });
  await call('start_background_process', { command: `node site.mjs ${port}`, wait_for_port: port });
  await call('list_background_processes');
  await call('workspace_info');
  await call('http_probe', { port });
  await call('http_request', { port, body: 'x' });
  await call('stop_preview', { id: (await call('share_preview', { port, confirm_public: true })).id });

  await call('capture_screenshot', { port, output_path: 'shot.png' });
  await call('read_media_file', { path: 'shot.png' });
  const { sessionId: session_id } = await call('browser_open', { port, path: '/faulty' });
  await call('browser_eval', { session_id, script: `document.body.innerHTML = '<input type="file" aria-label="F">'` });
  const [, ref] = /\[ref=(\w+)\]/.exec((await call('browser_snapshot', { session_id })).snapshot)!;
  await call('browser_upload', { session_id, ref, path: 'a.ts' });
  await call('browser_interact', { session_id, action: 'reload' });
  await call('browser_status');
  for (const name of ['browser_console', 'browser_network', 'browser_screenshot', 'browser_close'])
    await call(name, { session_id });

  const { pageId } = await call('notion_create_page', { title: 'Plan', content: 'Text' });
  await call('notion_append_to_page', { pageId, content: 'More' });
  await call('notion_get_page', { pageId });
  await call('notion_search', { query: 'Plan' });
  await call('notion_export', { source: pageId, path: 'plan.md' });
  await call('notion_publish', { path: 'plan.md', title: 'Copy' });
  const projectName = 'shop';
  await call('project_list_apps');
  await call('project_get_context', { projectName });
  await call('mission_log_decision', { projectName, decisionTitle: 'Title', decisionDetails: 'Why' });
  await call('codex_generate_prompt', { projectName, goal: 'Mend it' });

  await call('list_checkpoints');
  await call('show_changes', { since: checkpoint.id });
  await call('restore_checkpoint', { id: checkpoint.id, paths: ['folder'] });
  await call('create_workspace', { name: 'fresh', template: 'app' });
  await call('create_workspace', { name: 'fork', from_workspace: 'fresh' });
  await call('list_workspaces');
  await call('delete_workspace', { name: 'fork' });
  await call('task_result', { id: (await call('delegate_task', { prompt: 'true' })).taskId });
  await call('task_cancel', { id: (await call('delegate_task', { prompt: 'sleep 600' })).taskId });

  agent = await berth.connect(compactToken);
  await call('tools_list');
  await call('tool_describe', { name: 'list_files' });
  await call('tool_execute', { name: 'list_files' });
  return { fields: [...fields], called: [...called] };
}
