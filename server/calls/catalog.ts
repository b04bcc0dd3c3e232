import { BerthError } from '../../sandbox-image/protocol/errors.ts';
import { toolRefusal } from '../auth/access.ts';
import type { Caller } from '../auth/caller.ts';
import type { Annotations, Tool } from '../tools/tool.ts';
import { ArgumentReader, type JsonSchema } from './arguments.ts';
import { nearestName } from './nearest.ts';

export interface ToolListing {
  name: string;
  description: string;
  inputSchema: JsonSchema;
  annotations: Annotations;
}

export interface CatalogEntry {
  tool: Tool;
  arguments: ArgumentReader;
}

/** Every tool, in the order of listing, and who is shown which. */
export class Catalog {
  readonly entries: CatalogEntry[] = [];
  private readonly byName = new Map<string, CatalogEntry>();

  add(tool: Tool): void {
    const entry = { tool, arguments: new ArgumentReader(tool) };
    this.entries.push(entry);
    for (const name of [tool.name, ...(tool.aliases ?? [])]) this.byName.set(name, entry);
  }

  list(caller: Caller): ToolListing[] {
    return this.entries
      .filter(({ tool }) => !this.refusal(caller, tool))
      .map(({ tool: { name, description, annotations }, arguments: { jsonSchema } }) => ({
        name,
        description,
        inputSchema: jsonSchema,
        annotations,
      }));
  }

  /** The tool of that name, if the caller may call it. */
  find(caller: Caller, name: string): CatalogEntry {
    const entry = this.byName.get(name);
    if (!entry) {
      const nearest = nearestName(
        name,
        this.list(caller).map((listed) => listed.name),
      );
      throw new BerthError('E_NOT_FOUND', `There is no tool "${name.slice(0, 100)}". The nearest is "${nearest}".`);
    }
    const refusal = this.refusal(caller, entry.tool);
    if (refusal) throw refusal;
    return entry;
  }

  private refusal(caller: Caller, tool: Tool): BerthError | undefined {
    const reason = toolRefusal(caller, tool);
    if (reason)
      return new BerthError(
        'E_DENIED',
        `This connection may not call ${tool.name}: ${reason}. An owner can issue a wider one.`,
      );
    if (tool.availableTo?.(caller) === false) {
      return new BerthError(
        'E_DISABLED',
        `${tool.name} is not set up for this connection. The operator can set it up.`,
      );
    }
    return undefined;
  }
}
