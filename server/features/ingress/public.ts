export type { IngressSettings } from './settings.ts';
