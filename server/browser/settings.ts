export const browserVariables = {};

export const browserSections = {};
