export type { TransferSettings } from './settings.ts';
export type { Uploaded } from './upload.ts';
