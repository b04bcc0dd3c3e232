import type { LoadedFeature } from './load-features.ts';

type Listed<Key extends string, Each = LoadedFeature> = Each extends Record<Key, (infer Item)[]> ? Item : never;

/** Every endpoint and every tool, as types. The client's types come from these. */
export type BerthEndpoint = Listed<'endpoints'>;
export type BerthTool = Listed<'tools'>;
