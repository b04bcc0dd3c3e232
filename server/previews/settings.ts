export const previewsVariables = {};

export const previewsSections = {};
