import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Core } from '../../app/kernel.ts';
import { explainError } from '../../lib/explain-error.ts';
import { summarise } from '../audit/summary.ts';
import type { Member, Role } from '../identity/caller.ts';

type Shape = z.ZodRawShape;

export interface EndpointContext {
  member: Member;
  request: FastifyRequest;
}

/** One operation of the JSON API, which the console, the command line and scripts share. */
export interface Endpoint<Input extends Shape = Shape, Output extends z.ZodType = z.ZodType> {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Such as `/api/workspaces/:workspace/checkpoints`. */
  path: string;
  /** The least role that may call it. Whether the member may see a given workspace or record is the handler's to check. */
  access: Role;
  summary: string;
  /** The path's parameters, with the query of a GET or DELETE or else the body. Query values arrive as strings. */
  input: Input;
  output: Output;
  handle(input: z.output<z.ZodObject<Input>>, context: EndpointContext): Promise<z.input<Output>> | z.input<Output>;
}

export function endpoint<Input extends Shape, Output extends z.ZodType>(
  declaration: Endpoint<Input, Output>,
): Endpoint {
  return declaration as unknown as Endpoint;
}

export function takesBody({ method }: Endpoint): boolean {
  return method !== 'GET' && method !== 'DELETE';
}

export function readInput<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new BerthError('E_INVALID_ARGUMENT', z.prettifyError(parsed.error).slice(0, 2000));
}

/** Validates the input, audits every change, and sends only the fields that `output` declares. */
export function registerEndpoint(app: FastifyInstance, { audit, log, masks }: Core, declared: Endpoint): void {
  const { method, path, access, output } = declared;
  const schema = z.strictObject(declared.input);
  app.route({
    method,
    url: path,
    config: { access },
    handler: async (request, reply) => {
      const given = (takesBody(declared) ? request.body : request.query) as object | undefined;
      const input = readInput(schema, { ...given, ...(request.params as object) });
      let outcome = 'ok';
      try {
        reply.header('cache-control', 'no-store');
        return output.parse(await declared.handle(input, { member: request.member, request }));
      } catch (thrown) {
        const error = explainError(thrown, log);
        outcome = error.code;
        throw error;
      } finally {
        if (method !== 'GET') {
          const { workspace } = input;
          audit.record({
            event: 'api',
            member: request.member.name,
            address: request.ip,
            workspace: typeof workspace === 'string' ? workspace.slice(0, 100) : undefined,
            detail: `${method} ${path}`,
            input: summarise(input, masks.apply),
            outcome,
          });
        }
      }
    },
  });
}
