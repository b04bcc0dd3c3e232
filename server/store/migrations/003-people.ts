export const people = '';
