export const browserVariables = {};
