/** Claude Code shows its model this many characters of the instructions, and drops the rest. */
export const ALWAYS_READ = 2048;

const BASICS = `Berth is a Linux workspace with files, search, terminals and background processes. workspace_info describes it and gives the notes of earlier work; update_workspace leaves yours.

- The project is in /workspace. Tool paths are relative to it, or absolute inside it. Files and the home folder last; /tmp does not.
- Each command runs in a fresh bash: cd and export do not carry over, so use cwd and env. There is no root; npm -g and pip install into the home folder.
- No call waits longer than 45 s. A command still running then returns its id and goes on: read_process_output follows it. Any other long call returns a task id for task_result.
- Servers and watchers belong in start_background_process, with wait_for_port or wait_for. With tty: true, write_process_input drives interactive programs.
- edit_text_file changes part of a file and returns the diff; if_sha256 guards against someone else's change. apply_patch changes several files and lists them.
- A cut result names the argument that gets the rest. An error says what to do next.
- Optional on most tools: workspace picks another one by name; request_id makes a retry safe, since the same id does not run twice.`;

const COMPACT =
  '- This connection lists three tools that lead to the rest: tools_list names them, tool_describe gives the arguments of one, and tool_execute calls it.';

const POINTER =
  'What follows may be cut off. Call workspace_info before you work: it gives any standing orders in full.';

/**
 * The basics, then the features' sections. A section that does not fit whole in what every client reads goes last,
 * behind a pointer that does fit, so that no client acts on half of an order without knowing it.
 */
export function composeInstructions(isCompact: boolean, sections: string[]): string {
  let head = isCompact ? `${BASICS}\n${COMPACT}` : BASICS;
  const whole = [head, ...sections].join('\n');
  if (whole.length <= ALWAYS_READ) return whole;
  const overflow: string[] = [];
  for (const section of sections) {
    if ([head, section, POINTER].join('\n').length <= ALWAYS_READ) head += `\n${section}`;
    else overflow.push(section);
  }
  return [head, POINTER, ...overflow].join('\n');
}
