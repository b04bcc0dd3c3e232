export const auditVariables = {};
