import type { IngressSettings } from '../ingress/public.ts';
import type { OauthSettings } from '../oauth/public.ts';
export type ConnectSettings = IngressSettings & OauthSettings;
