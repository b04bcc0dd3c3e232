import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { SecretStore, StoredSecret } from './store.ts';
import { secretName, secretValue } from './values.ts';

const secret = z.object({
  name: z.string(),
  /** False if it no longer decrypts, and has to be set again. */
  readable: z.boolean(),
  /** `configured` where the workspace's settings name it. */
  workspaces: z.array(z.object({ name: z.string(), configured: z.boolean() })),
  updatedBy: z.string(),
  updatedAt: z.string(),
});
export type SecretView = z.output<typeof secret>;

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
}

/** No endpoint returns a value. `deliver` brings workspaces that are awake up to date. */
export const secretEndpoints = defineEndpoints(
  ({ workspaces, guard }: Dependencies, store: SecretStore, deliver: () => Promise<void>) => {
    const view = ({ name, value, updatedBy, updatedAt }: StoredSecret): SecretView => ({
      name,
      readable: value !== undefined,
      workspaces: workspaces
        .all()
        .filter((workspace) => store.of(workspace).secrets.some((each) => each.name === name))
        .map((workspace) => ({ name: workspace.name, configured: store.isConfiguredFor(workspace, name) })),
      updatedBy,
      updatedAt: new Date(updatedAt).toISOString(),
    });
    const delivered = (name: string): Promise<SecretView> => deliver().then(() => view(store.get(name)));
    const grant = { name: secretName, workspace: z.string() };

    return [
      endpoint({
        method: 'GET',
        path: '/api/secrets',
        access: 'owner',
        summary: 'Secrets, and the workspaces that have them',
        input: {},
        output: z.object({ secrets: z.array(secret) }),
        handle: () => ({ secrets: store.list().map(view) }),
      }),
      endpoint({
        method: 'PUT',
        path: '/api/secrets/:name',
        access: 'owner',
        summary: 'Stores a secret or replaces its value, and gives it to any workspaces named',
        input: { name: secretName, value: secretValue, workspaces: z.array(z.string()).max(100).default([]) },
        output: secret,
        handle({ name, value, workspaces: names }, { member }) {
          const receivers = names.map((each) => guard.workspaceToView(member, each));
          store.set({ name, value }, member.name);
          for (const workspace of receivers) store.give(name, workspace);
          return delivered(name);
        },
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/secrets/:name',
        access: 'owner',
        summary: 'Removes a secret',
        input: { name: secretName },
        output: secret,
        async handle({ name }) {
          const removed = view(store.get(name));
          store.remove(name);
          await deliver();
          return removed;
        },
      }),
      endpoint({
        method: 'GET',
        path: '/api/workspaces/:workspace/secrets',
        access: 'viewer',
        summary: "The names of a workspace's secrets, and of those that its settings name in vain",
        input: { workspace: z.string() },
        output: z.object({ secrets: z.array(z.string()), missing: z.array(z.string()) }),
        handle(input, { member }) {
          const workspace = guard.workspaceToView(member, input.workspace);
          return {
            secrets: store.of(workspace).secrets.map(({ name }) => name),
            missing: store.missingFrom(workspace),
          };
        },
      }),
      endpoint({
        method: 'PUT',
        path: '/api/workspaces/:workspace/secrets/:name',
        access: 'owner',
        summary: 'Gives a secret to a workspace',
        input: grant,
        output: secret,
        handle({ name, workspace }, { member }) {
          store.give(name, guard.workspaceToView(member, workspace));
          return delivered(name);
        },
      }),
      endpoint({
        method: 'DELETE',
        path: '/api/workspaces/:workspace/secrets/:name',
        access: 'owner',
        summary: 'Takes a secret from a workspace',
        input: grant,
        output: secret,
        handle(input, { member }) {
          const { name } = store.get(input.name);
          const workspace = guard.workspaceToView(member, input.workspace);
          if (store.isConfiguredFor(workspace, name)) {
            throw new BerthError(
              'E_CONFLICT',
              `The configuration file gives ${name} to "${workspace.name}". Take it out of \`secrets\` there and restart, or remove the secret.`,
            );
          }
          store.take(name, workspace);
          return delivered(name);
        },
      }),
    ];
  },
);
