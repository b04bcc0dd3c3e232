import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { nearestName } from '../../lib/nearest-name.ts';
import { actionOf, actionRefusal } from '../access/rights.ts';
import type { Caller } from '../identity/caller.ts';
import type { Annotations, Tool } from '../tools/tool.ts';
import { ArgumentReader, type JsonSchema } from './arguments.ts';

export interface ToolListing {
  name: string;
  title: string;
  description: string;
  inputSchema: JsonSchema;
  annotations: Annotations;
}

export interface CatalogEntry {
  tool: Tool;
  arguments: ArgumentReader;
}

export type ListingFilter = (caller: Caller, tool: Tool) => boolean;

/** Every tool, in the order of listing, and who is shown which. */
export class Catalog {
  readonly entries: CatalogEntry[] = [];
  private readonly byName = new Map<string, CatalogEntry>();
  private readonly filters: ListingFilter[] = [];

  add(tool: Tool): void {
    const entry = { tool, arguments: new ArgumentReader(tool) };
    this.entries.push(entry);
    for (const name of [tool.name, ...(tool.aliases ?? [])]) this.byName.set(name, entry);
  }

  /** Keeps tools out of listings. Refusing a call to one is left to a step. */
  listOnly(filter: ListingFilter): void {
    this.filters.push(filter);
  }

  /** What `tools/list` answers. */
  list(caller: Caller): ToolListing[] {
    const compact = this.entries.filter(({ tool }) => tool.compact);
    return (caller.scope.compact ? compact : this.offeredTo(caller)).map(listingOf);
  }

  /** The tools that do the work, whether they are listed or reached through compact mode. */
  offeredTo(caller: Caller): CatalogEntry[] {
    return this.entries.filter(
      ({ tool }) =>
        !tool.compact && !this.refusal(caller, tool) && this.filters.every((filter) => filter(caller, tool)),
    );
  }

  /** The tool of that name, with no check of access. */
  named(name: string): CatalogEntry | undefined {
    return this.byName.get(name);
  }

  /** The tool of that name, if the caller may call it. */
  find(caller: Caller, name: string): CatalogEntry {
    const entry = this.byName.get(name);
    if (!entry) {
      const nearest = nearestName(
        name,
        this.offeredTo(caller).map(({ tool }) => tool.name),
      );
      throw new BerthError('E_NOT_FOUND', `There is no tool "${name.slice(0, 100)}". The nearest is "${nearest}".`);
    }
    const refusal = this.refusal(caller, entry.tool);
    if (refusal) throw refusal;
    return entry;
  }

  private refusal(caller: Caller, tool: Tool): BerthError | undefined {
    const reason = actionRefusal(caller, actionOf(tool));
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

export function listingOf({ tool, arguments: reader }: CatalogEntry): ToolListing {
  const { name, title, description, annotations } = tool;
  return { name, title, description, inputSchema: reader.jsonSchema, annotations };
}
