export const previews = '';
