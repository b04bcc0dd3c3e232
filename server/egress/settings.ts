import { choice } from '../settings/values.ts';

export const networkMode = choice(['full', 'none']);

export const egressVariables = {
  BERTH_NETWORK: networkMode.default('full').describe("A workspace's default network mode."),
};

export const egressSections = {};

export const egressWorkspaceSettings = {};
