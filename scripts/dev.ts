// Run again by `npm run dev` whenever a source file changes. Workspaces and their processes outlive each run.
await import('./build.ts');
process.argv.splice(2, 0, 'serve');
await import(new URL('../dist/server/main.js', import.meta.url).href);

export {};
