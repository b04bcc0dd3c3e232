export const consoleVariables = {};

export const consoleSections = {};
