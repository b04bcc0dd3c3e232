import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { AuditLog } from '../../../kernel/audit/log.ts';
import type { Events } from '../../../kernel/events.ts';
import type { Masking } from '../../../kernel/masking/masking.ts';
import type { WorkspaceToolContext } from '../../../kernel/tools/tool.ts';
import { Mutex } from '../../../lib/mutex.ts';
import { counted } from '../../../lib/wording.ts';
import type { Proposal, PullRequest } from '../forges/forge.ts';
import type { Branches } from '../push/branches.ts';
import type { Pushes } from '../push/pushes.ts';
import type { RuleStore } from '../push/rules.ts';
import { keyOf, urlOf } from '../repository/address.ts';
import { pushBranch } from './push-branch.ts';
import type { PullRequestRecords } from './records.ts';
import { type Subject, type SubjectServices, subjectAt } from './subject.ts';

interface Dependencies extends SubjectServices {
  audit: AuditLog;
  masking: Masking;
  events: Events;
  branches: Branches;
  pushes: Pushes;
  rules: RuleStore;
  records: PullRequestRecords;
}

export interface ProposalInput {
  title: string;
  body?: string;
  base?: string;
  draft?: boolean;
  cwd?: string;
}

export interface Proposed extends Pick<PullRequest, 'url' | 'number' | 'branch' | 'base' | 'draft'> {
  action: 'opened' | 'updated';
  note?: string;
}

/** The commit's id keeps it apart from another's branch for the same title. */
function branchNameFor(title: string, commit: string): string {
  const words = title
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .match(/[a-z0-9]+/g) ?? ['change'];
  return `${words.slice(0, 6).join('-').slice(0, 50)}-${commit.slice(0, 7)}`;
}

/** Pushes a branch, and opens its pull request or updates the one that is open. */
export class Proposals {
  /** By workspace, so that two calls at once make one branch and one request. */
  private readonly mutex = new Mutex();

  constructor(private readonly deps: Dependencies) {}

  propose(input: ProposalInput, context: WorkspaceToolContext): Promise<Proposed> {
    return this.mutex.run(context.workspace.id, async () => {
      const subject = await subjectAt(this.deps, context, input.cwd, 'write');
      const proposal = await this.plan(input, subject, context);
      await this.push(subject, proposal.branch, context);
      // The push may have waited for a long time, so the connection is looked up again.
      this.deps.access.choose(context.caller.member, context.workspace, subject.address, 'write');
      const { request, action } = await submit(subject, proposal);
      this.record(subject, request, action, context);

      const { url, number, branch, base, draft } = request;
      const { status } = subject;
      const notes = [
        branch !== status.branch && `The commits were put on the new branch ${branch}, which is now checked out.`,
        status.uncommitted > 0 &&
          `It lacks ${counted(status.uncommitted, 'uncommitted change')}. Commit and call again to add more.`,
        draft !== (input.draft ?? draft) &&
          'The forge did not change whether it is a draft. A person can, on its page.',
      ];
      return { url, number, branch, base, draft, action, note: notes.filter(Boolean).join(' ') || undefined };
    });
  }

  private async plan(
    input: ProposalInput,
    subject: Subject,
    { workspace, signal }: WorkspaceToolContext,
  ): Promise<Proposal> {
    const { forge, address, status, remote } = subject;
    const { commit, branch: current } = status;
    const aheadOf = async (branch: string): Promise<number | null> =>
      (await workspace.call('git.ahead', { cwd: status.path, remote, branch }, { signal })).commits;
    const defaultBranch = await forge.defaultBranch(address.path);
    const isOwnBranch = current !== null && current !== defaultBranch && current !== input.base;
    const [existing] = isOwnBranch ? await forge.pullRequestsFrom(address.path, current, 'open') : [];
    const origin = this.deps.branches.createdOn(workspace.id, address);
    const parent = origin && origin !== current && (await aheadOf(origin)) !== null ? origin : defaultBranch;
    const base = input.base ?? existing?.base ?? parent;
    if (!commit || (!existing && (await aheadOf(base)) === 0)) {
      const advice =
        status.uncommitted > 0
          ? `Commit the ${counted(status.uncommitted, 'change')} first.`
          : 'Commit a change first.';
      throw new BerthError(
        'E_PRECONDITION_FAILED',
        `There is no commit that ${base} lacks, so nothing was pushed. ${advice}`,
      );
    }
    // The text is published, so a secret in it is masked.
    const masker = this.deps.masking.inWorkspace(workspace.id);
    const title = masker.text(input.title);
    return {
      branch: isOwnBranch ? current : branchNameFor(title, commit),
      base,
      title,
      body: input.body && masker.text(input.body),
      draft: input.draft ?? existing?.draft ?? false,
    };
  }

  /** Git sends nothing for a branch that is up to date, so the rules are then asked here: else another's request could be changed. */
  private async push(subject: Subject, branch: string, context: WorkspaceToolContext): Promise<void> {
    const { events, pushes, branches, rules } = this.deps;
    const { workspace, caller, signal, progress } = context;
    const { address, connection, status } = subject;
    const ref = `refs/heads/${branch}`;
    let wasJudged = false;
    const notice = (push: { workspace: unknown; repository: string; updates: { ref: string }[] }): void => {
      const isHere = push.workspace === workspace && push.repository.toLowerCase() === keyOf(address);
      wasJudged ||= isHere && push.updates.some((update) => update.ref === ref);
    };
    events.on('git.pushed', notice);
    try {
      await pushBranch(context, subject, branch, () => pushes.waitIn(workspace));
    } finally {
      events.off('git.pushed', notice);
    }
    const isOwn = branches.claimOf(workspace.id, address, branch) !== undefined;
    if (wasJudged || (isOwn && rules.inForce(workspace.id).own_branches !== 'deny')) return;
    const updates = [{ ref, from: status.commit, to: status.commit }];
    const actor = { member: caller.member, caller };
    await pushes.authorize({ workspace, actor, address, connection, updates, options: [] }, signal, progress);
  }

  private record(
    { address }: Subject,
    request: PullRequest,
    action: Proposed['action'],
    { workspace, caller }: WorkspaceToolContext,
  ): void {
    const { records, audit, events } = this.deps;
    const { member } = caller;
    const pullRequest = records.add(workspace.id, request);
    audit.record({
      event: `git.pull_request.${action}`,
      member: member.name,
      token: caller.name,
      tokenId: caller.id,
      workspace: workspace.name,
      detail: request.url,
    });
    events.emit('git.pullRequest', { member, caller, workspace, repository: urlOf(address), action, pullRequest });
  }
}

/** Asks the forge each time, so that a call whose answer was lost opens no second request. */
async function submit(
  { forge, address: { path } }: Subject,
  proposal: Proposal,
): Promise<{ request: PullRequest; action: Proposed['action'] }> {
  const open = await forge.pullRequestsFrom(path, proposal.branch, 'open');
  const existing = open.find(({ base }) => base === proposal.base) ?? open[0];
  if (existing) return { request: await forge.update(path, existing, proposal), action: 'updated' };
  try {
    return { request: await forge.open(path, proposal), action: 'opened' };
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    throw new BerthError(
      error.code,
      `${proposal.branch} was pushed, but opening a request into ${proposal.base} failed. ${error.message}`,
    );
  }
}
