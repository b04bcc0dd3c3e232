export type { Egress } from './service.ts';
