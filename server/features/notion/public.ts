export type { NotionComments } from './comments.ts';
export type { NotionPages } from './pages-service.ts';
