/** What a caller needs to know of a tool's declaration. */
export interface ToolDeclaration {
  name: string;
  types?: { input: unknown; data: unknown };
}

type Find<All, Name> = All extends ToolDeclaration ? (Name extends All['name'] ? All : never) : never;
type TypesOf<All, Name> = NonNullable<Find<All, Name>['types']>;

/** The arguments of the tool `Name`, which is one of the tools `All`. */
export type ToolInput<All extends ToolDeclaration, Name extends All['name']> = TypesOf<All, Name>['input'];

/** The `structuredContent` of a call that succeeded. */
export type ToolData<All extends ToolDeclaration, Name extends All['name']> = TypesOf<All, Name>['data'];

/** What follows the name in a call. The arguments may be left out where none is required. */
export type ToolArguments<All extends ToolDeclaration, Name extends All['name']> =
  Record<string, never> extends ToolInput<All, Name> ? [input?: ToolInput<All, Name>] : [input: ToolInput<All, Name>];
