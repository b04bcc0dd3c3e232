export const policy = '';
