import type { z } from 'zod';

/** The OpenAPI entry of a route that `endpoint` does not declare, because it streams or speaks another protocol. */
export interface RouteDescription {
  summary: string;
  query?: z.ZodRawShape;
  /** The media type of the request's body. */
  consumes?: string;
  /** The media type of the reply. */
  produces?: string;
  /** The status of success, if it is not 200. */
  status?: number;
}
