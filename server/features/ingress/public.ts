export { droppedTunnelRemedy } from './quick-tunnel.ts';
export type { IngressSettings } from './settings.ts';
