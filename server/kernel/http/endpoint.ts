import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { z } from 'zod';
import { explainError } from '../../lib/explain-error.ts';
import { InvalidInput } from '../../lib/invalid-input.ts';
import type { AuditLog } from '../audit/log.ts';
import { redactAll, summarise } from '../audit/summary.ts';
import type { Member, Role } from '../identity/caller.ts';
import type { Masking } from '../masking/masking.ts';

type Shape = z.ZodRawShape;
type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

interface EndpointContext {
  member: Member;
  request: FastifyRequest;
  /** Gives the audit entry this in place of a summary of the input. It is masked and bounded, but keeps its depth. */
  auditAs(input: object): void;
}

/** One operation of the JSON API, which the console, the command line and scripts share. */
export interface Endpoint<
  Verb extends Method = Method,
  Path extends string = string,
  Input extends Shape = Shape,
  Output extends z.ZodType = z.ZodType,
> {
  method: Verb;
  /** Such as `/api/workspaces/:workspace/checkpoints`. */
  path: Path;
  /** The least role that may call it. Whether the member may see a given workspace or record is the handler's to check. */
  access: Role;
  summary: string;
  /** The path's parameters, with the query of a GET or DELETE or else the body. Query values arrive as strings. */
  input: Input;
  output: Output;
  /** The fields of the reply in which stored secrets are masked. Absent: all of them. */
  maskedFields?: string[];
  handle(input: z.output<z.ZodObject<Input>>, context: EndpointContext): Promise<z.input<Output>> | z.input<Output>;
}

interface Dependencies {
  log: Logger;
  audit: AuditLog;
  masking: Masking;
}

export function endpoint<
  const Verb extends Method,
  const Path extends string,
  Input extends Shape,
  Output extends z.ZodType,
>(declaration: Endpoint<Verb, Path, Input, Output>): Endpoint<Verb, Path, Input, Output> {
  return declaration;
}

/** For endpoints that are made from services. Their exact types are kept, which a written return type would lose. */
export function defineEndpoints<Services extends unknown[], Made extends Endpoint | Endpoint[]>(
  create: (...services: Services) => Made,
): (...services: Services) => Made {
  return create;
}

/**
 * For endpoints that give back only names and settings that people chose. Masking one that happens to equal a secret
 * would break whoever sends it back.
 */
export function withoutMasking<Each extends Endpoint>(endpoints: Each[]): Each[] {
  return endpoints.map((each) => ({ maskedFields: [], ...each }));
}

async function maskReply(
  reply: Record<string, unknown>,
  { maskedFields }: Endpoint,
  masking: Masking,
): Promise<object> {
  if (!maskedFields) return masking.jsonInTurns(reply);
  return {
    ...reply,
    ...(await masking.jsonInTurns(Object.fromEntries(maskedFields.map((field) => [field, reply[field]])))),
  };
}

export function takesBody({ method }: Endpoint): boolean {
  return method !== 'GET' && method !== 'DELETE';
}

export function readInput<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new InvalidInput(parsed.error);
}

/** Validates the input, audits every change, and sends only the fields that `output` declares. */
export function registerEndpoint(
  app: FastifyInstance,
  { audit, log, masking }: Dependencies,
  declared: Endpoint,
): void {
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
      let audited: object | undefined;
      const auditAs = (described: object): void => {
        audited = described;
      };
      try {
        reply.header('cache-control', 'no-store');
        const answer = output.parse(await declared.handle(input, { member: request.member, request, auditAs }));
        return await maskReply(answer as Record<string, unknown>, declared, masking);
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
            input: audited ? redactAll(audited, masking.text) : summarise(input, masking.text),
            outcome,
          });
        }
      }
    },
  });
}
