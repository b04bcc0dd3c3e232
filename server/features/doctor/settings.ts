import type { RuntimeSettings } from '../../runtimes/settings.ts';
import type { IngressSettings } from '../ingress/public.ts';
export type DoctorSettings = IngressSettings & RuntimeSettings;
