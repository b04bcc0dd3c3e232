import type { Routes } from '../client/routes.ts';
import type {} from '../server/app/declarations.ts';

/** The same type with no name in it, so that the compiler writes it out in full. */
type Spelled<Value> = Value extends object ? { [Key in keyof Value]: Spelled<Value[Key]> } : Value;

/** Only its declaration is used, by the client's build. The compiler copies a written type, so this one is inferred. */
export const routes = (<Value>(): Spelled<Value> => undefined as never)<Routes>();
