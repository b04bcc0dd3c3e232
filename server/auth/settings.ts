export const authVariables = {};

export const authSections = {};
