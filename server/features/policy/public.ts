export type { ApprovalDesk } from './approvals/desk.ts';
export type { CommandPolicy } from './command-policy.ts';
