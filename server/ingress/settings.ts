export const ingressVariables = {};
