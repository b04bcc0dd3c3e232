export type { NotionPages } from './pages-service.ts';
