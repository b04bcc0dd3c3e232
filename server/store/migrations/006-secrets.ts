export const secrets = '';
