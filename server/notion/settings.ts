export const notionVariables = {};

export const notionSections = {};
