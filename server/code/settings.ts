export const codeVariables = {};

export const codeSections = {};
