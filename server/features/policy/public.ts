export type { ApprovalDesk } from './approvals/desk.ts';
