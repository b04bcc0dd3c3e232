import type { InputOf, ReplyOf } from '../../client/api.ts';
import type { LoadedFeature } from './load-features.ts';

type Listed<Key extends string, Each = LoadedFeature> = Each extends Record<Key, (infer Item)[]> ? Item : never;

/** Every endpoint and every tool, as types. The client's types come from these. */
export type BerthEndpoint = Listed<'endpoints'>;
export type BerthTool = Listed<'tools'>;

type DeclaredRoutes = {
  [Each in BerthEndpoint as `${Each['method']} ${Each['path']}`]: {
    input: InputOf<Each, Each['method'], Each['path']>;
    reply: ReplyOf<Each, Each['method'], Each['path']>;
  };
};

declare module '../../client/routes.ts' {
  interface Routes extends DeclaredRoutes {}
}
