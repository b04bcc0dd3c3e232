export const notion = '';
