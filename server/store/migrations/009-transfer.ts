export const transfer = '';
