import type { PushRequest, RefUpdate } from '../wire/push-request.ts';
import type { Claim } from './branches.ts';
import { PUSH_TIERS, type PushRules, type PushTier, type RuleName } from './rules.ts';

export interface Finding {
  rule: RuleName;
  /** Absent for what concerns the whole push. */
  ref?: string;
  /** What the push would do, as in "the rules refuse …". */
  what: string;
}

/** What is known of the repository's branches. */
export interface BranchFacts {
  claimOf(branch: string): Claim | undefined;
  defaultBranch(): Promise<string>;
}

/** A branch named like another ref could be taken for it, so it counts as no branch. */
export function branchOf(ref: string): string | undefined {
  return /^refs\/heads\/(?!refs\/|HEAD$)(.+)$/s.exec(ref)?.[1];
}

async function findingFor({ ref, from, to }: RefUpdate, facts: BranchFacts): Promise<Finding> {
  const branch = branchOf(ref);
  if (!branch) {
    const what = ref.startsWith('refs/tags/')
      ? `pushing the tag ${ref.slice(10)}`
      : `pushing ${ref}, which is no branch`;
    return { rule: 'tags', ref, what };
  }
  // A forge rejects a ref that is said to be new and is not.
  const isNew = from === null && to !== null;
  const claim = facts.claimOf(branch);
  if (isNew || claim === 'pushed_first') return { rule: 'own_branches', ref, what: `pushing to ${branch}` };
  if (branch === (await facts.defaultBranch()))
    return { rule: 'other_branches', ref, what: `pushing to ${branch}, the default branch` };
  if (claim) return { rule: 'own_branches', ref, what: `pushing to ${branch}` };
  return { rule: 'other_branches', ref, what: `pushing to ${branch}, which this workspace did not create` };
}

/** Every rule that a push falls under. */
export async function findingsFor(
  { updates, options }: Pick<PushRequest, 'updates' | 'options'>,
  facts: BranchFacts,
): Promise<Finding[]> {
  const findings: Finding[] = options.length > 0 ? [{ rule: 'push_options', what: 'push options' }] : [];
  for (const update of updates) {
    const { ref, to } = update;
    if (to === null) findings.push({ rule: 'deletions', ref, what: `deleting ${branchOf(ref) ?? ref}` });
    findings.push(await findingFor(update, facts));
  }
  return findings;
}

/** The strictest tier, with the findings that have it. */
export function verdictOn(findings: Finding[], rules: PushRules): { tier: PushTier; findings: Finding[] } {
  const tier = PUSH_TIERS.findLast((each) => findings.some(({ rule }) => rules[rule] === each)) ?? 'allow';
  return { tier, findings: findings.filter(({ rule }) => rules[rule] === tier) };
}

export function listOf(findings: Finding[]): string {
  const shown = findings.slice(0, 5).map(({ what }) => what);
  return [...shown, ...(findings.length > 5 ? [`${findings.length - 5} more`] : [])].join('; ');
}
