export type { OauthSettings } from './settings.ts';
