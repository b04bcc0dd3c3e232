import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Broker } from '../broker/public.ts';
import type { SecretStore, StoredSecret } from './store.ts';
import { type Brokering, brokeredHeader, brokeredHost, originsOf, secretName, secretValue } from './values.ts';

const secret = z.object({
  name: z.string(),
  /** False if it no longer decrypts, and has to be set again. */
  readable: z.boolean(),
  /** `configured` where the workspace's settings name it. */
  workspaces: z.array(z.object({ name: z.string(), configured: z.boolean() })),
  /** Null for a plain variable, whose value its workspaces hold. */
  brokered: z.object({ hosts: z.array(z.string()), header: z.string(), allowHttp: z.boolean() }).nullable(),
  warning: z.string().optional(),
  updatedBy: z.string(),
  updatedAt: z.string(),
});
export type SecretView = z.output<typeof secret>;

interface Dependencies {
  workspaces: Workspaces;
  guard: Guard;
  broker: Broker;
}

/** Without `hosts` a secret stays as it is, so that replacing its value never hands that to workspaces. */
function chosenBrokering(asked: Partial<Brokering>, earlier: Brokering | undefined): Brokering | null {
  const { hosts, header, allowHttp } = asked;
  if (hosts?.length)
    return { hosts: [...new Set(hosts)], header: header ?? earlier?.header ?? 'Authorization', allowHttp: !!allowHttp };
  if (header !== undefined || allowHttp)
    throw new BerthError('E_INVALID_ARGUMENT', 'A header or plain HTTP needs a host as well. Nothing was stored.');
  return hosts ? null : (earlier ?? null);
}

function warningFor(brokering: Brokering, broker: Broker): string | undefined {
  const forge = originsOf(brokering).find((origin) => broker.isForge(origin));
  return (
    forge &&
    `${new URL(forge).host} is a forge. With this token an agent can do there all that the token allows, and no push rule applies. Prefer a git connection, or a token that only reads.`
  );
}

/** No endpoint returns a value. `deliver` brings workspaces that are awake up to date. */
export const secretEndpoints = defineEndpoints(
  ({ workspaces, guard, broker }: Dependencies, store: SecretStore, deliver: () => Promise<void>) => {
    const view = ({ name, value, brokering, updatedBy, updatedAt }: StoredSecret): SecretView => ({
      name,
      readable: value !== undefined,
      workspaces: workspaces
        .all()
        .filter((workspace) => store.namesIn(workspace).includes(name))
        .map((workspace) => ({ name: workspace.name, configured: store.isConfiguredFor(workspace, name) })),
      brokered: brokering ? { hosts: brokering.hosts, header: brokering.header, allowHttp: brokering.allowHttp } : null,
      warning: brokering && warningFor(brokering, broker),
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
        input: {
          name: secretName,
          value: secretValue,
          workspaces: z.array(z.string()).max(100).default([]),
          hosts: z
            .array(brokeredHost)
            .max(20)
            .optional()
            .describe('Brokers it to these hosts. Empty: a plain variable. Absent: as it was.'),
          header: brokeredHeader.optional(),
          allowHttp: z.boolean().optional(),
        },
        output: secret,
        handle({ name, value, workspaces: names, ...asked }, { member }) {
          const receivers = names.map((each) => guard.workspaceToView(member, each));
          store.set({ name, value }, chosenBrokering(asked, store.find(name)?.brokering), member.name);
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
            secrets: store.namesIn(workspace),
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
