export const INSTRUCTIONS = `Berth is a Linux workspace with files, search, terminals and background processes. workspace_info describes it.

- The project is in /workspace. Tool paths are relative to it, or absolute inside it. Files and the home folder last; /tmp does not.
- Each command runs in a fresh bash: cd and export do not carry over, so use cwd and env. There is no root; npm -g and pip install into the home folder.
- No call waits longer than 45 s. A command still running then returns its id and goes on: read_process_output follows it. Any other long call returns a task id for task_result.
- Servers and watchers belong in start_background_process, with wait_for_port or wait_for. With tty: true, write_process_input drives interactive programs.
- edit_text_file and apply_patch change part of a file and return the diff. if_sha256 guards against someone else's change.
- A result that was cut says so, and names the argument that gets the rest. An error starts with a code and says what to do next.
- Optional on most tools: workspace picks another workspace by name; request_id makes a retry safe, since the same id returns the first result and does not run again.`;

export const COMPACT_INSTRUCTIONS =
  '- This connection lists three tools that lead to the rest: tools_list names them, tool_describe gives the arguments of one, and tool_execute calls it.';
