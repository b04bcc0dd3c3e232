export { port, urlPath, within } from './tools/arguments.ts';
