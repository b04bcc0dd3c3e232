import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { actorOf } from '../../../kernel/identity/caller.ts';
import type { WorkspaceToolContext } from '../../../kernel/tools/tool.ts';
import { MINUTE_MS } from '../../../lib/time.ts';
import type { Subject } from './subject.ts';

/** Long enough for a large push that first waits for approval. */
const TIMEOUT_MS = 24 * 60 * MINUTE_MS;
const VIEW = { wait: { ms: 1000 }, maxBytes: 4000 };

/** Every value arrives as a variable, so none is read as shell code. */
const PUSH = `{ [ -z "$BERTH_GIT_NEW" ] || git switch --quiet --create "$BERTH_GIT_BRANCH"; } &&
LC_ALL=C git push --set-upstream --no-follow-tags -- "$BERTH_GIT_REMOTE" "refs/heads/$BERTH_GIT_BRANCH:refs/heads/$BERTH_GIT_BRANCH"`;

/** Runs git in the workspace, so that its hooks and LFS work and the push rules see it like any other push. */
export async function pushBranch(
  { workspace, caller, signal, progress }: WorkspaceToolContext,
  { status, remote }: Subject,
  branch: string,
  waitingFor: () => string | undefined,
): Promise<void> {
  const env = {
    ...(await workspace.environmentFor(actorOf(caller))),
    BERTH_GIT_REMOTE: remote,
    BERTH_GIT_BRANCH: branch,
    BERTH_GIT_NEW: branch === status.branch ? '' : '1',
  };
  const launch = { name: 'git push', command: PUSH, cwd: status.path, env, stdin: '', timeoutMs: TIMEOUT_MS };
  let reading = await workspace.call('processes.start', { ...launch, ...VIEW });
  const giveUpAt = Date.now() + TIMEOUT_MS;
  while (reading.status === 'running' && !signal.aborted && Date.now() < giveUpAt) {
    progress(waitingFor() ?? `Pushing ${branch}`);
    reading = await workspace.call('processes.read', { id: reading.id, ...VIEW });
  }
  if (reading.status === 'running') await workspace.call('processes.stop', { id: reading.id });
  signal.throwIfAborted();
  if (reading.exitCode !== 0) throw pushFailure(reading.output.trim(), remote, branch);
}

function pushFailure(output: string, remote: string, branch: string): BerthError {
  const failure = (code: BerthError['code'], advice: string): BerthError =>
    new BerthError(code, `${branch} was not pushed, so no pull request was opened or changed. ${advice}\n${output}`);
  const refusal = /^remote: Berth: (.*?) *$/m.exec(output)?.[1];
  if (refusal?.includes('rate limiting')) return failure('E_BUSY', refusal);
  if (refusal) return failure(/ failed\b|could not reach/.test(refusal) ? 'E_UPSTREAM' : 'E_DENIED', refusal);
  if (output.includes('[rejected]')) {
    return failure(
      'E_CONFLICT',
      `The forge's branch has commits that this one lacks. Take them in with \`git pull --rebase ${remote} ${branch}\`, or after rewriting history use \`git push --force-with-lease\`, and call again.`,
    );
  }
  if (output.includes('[remote rejected]'))
    return failure('E_DENIED', 'The forge rejected it. Mend what it names below, or use another branch.');
  return failure('E_UPSTREAM', "Git's output names the cause. Calling again is safe.");
}
