import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const MAX_DEVCONTAINER_BYTES = 256 * 1024;

const path = z.string().max(4096);
const text = z.string().max(MAX_DEVCONTAINER_BYTES);
const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), text);

const lifecycleCommand = z.object({ name: z.string().max(100), command: text });
export type LifecycleCommand = z.output<typeof lifecycleCommand>;

const devcontainer = z.object({
  image: z.string().max(500).optional(),
  env: variables,
  /** In the order in which they run. */
  onCreate: z.array(lifecycleCommand),
  onStart: z.array(lifecycleCommand),
  /** Properties that would have an effect elsewhere, and have none here. */
  ignored: z.array(z.string().max(60)).max(40),
});
export type Devcontainer = z.output<typeof devcontainer>;

export const devcontainerOperations = {
  /** Where the project has a `devcontainer.json`. More than one means that it offers a choice. */
  'devcontainer.find': { input: z.object({}), output: z.object({ paths: z.array(path).max(20) }) },
  /** `env` is what the container has besides its image's variables. */
  'devcontainer.read': { input: z.object({ path, env: variables }), output: devcontainer },
  /** True once for each start of the sandbox. */
  'devcontainer.claimStart': { input: z.object({}), output: z.object({ isFirst: z.boolean() }) },
} satisfies OperationSet;
