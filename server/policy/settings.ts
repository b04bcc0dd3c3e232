export const policyVariables = {};

export const policySections = {};

export const policyWorkspaceSettings = {};
