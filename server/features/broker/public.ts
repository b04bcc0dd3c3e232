/**
 * The broker ends a workspace's connections to chosen hosts, so that a feature can put a credential into a request
 * without the workspace ever holding it. A later feature takes it as `broker`.
 */
export type { Broker, BrokeredHost, Exchange, Reply, Swap } from './service.ts';
