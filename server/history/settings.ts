export const historyVariables = {};

export const historySections = {};
