export const egress = '';
