/** The names that documents go by. A name only improves an error's advice: the content decides how a file is read. */
export const DOCUMENT_NAME = /\.(pdf|doc[xm]?|xls[xmb]?|ppt[xm]?|od[tsp])$/i;
