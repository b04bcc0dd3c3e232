/**
 * Each endpoint's input and reply, under a name such as `GET /api/workspaces`. The server adds its declarations to
 * this interface, and the package's build writes the result out.
 */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to.
export interface Routes {}
