export const dockerVariables = {};
