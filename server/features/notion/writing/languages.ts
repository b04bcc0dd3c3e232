import type { CodeBlockObjectResponse } from '@notionhq/client';

type Language = CodeBlockObjectResponse['code']['language'];

// biome-ignore format: a name a line would take a hundred
const LANGUAGES: Language[] = [
  'abap', 'abc', 'agda', 'arduino', 'ascii art', 'assembly', 'bash', 'basic', 'bnf', 'c', 'c#', 'c++', 'clojure',
  'coffeescript', 'coq', 'css', 'dart', 'dhall', 'diff', 'docker', 'ebnf', 'elixir', 'elm', 'erlang', 'f#', 'flow',
  'fortran', 'gherkin', 'glsl', 'go', 'graphql', 'groovy', 'haskell', 'hcl', 'html', 'idris', 'java', 'javascript',
  'json', 'julia', 'kotlin', 'latex', 'less', 'lisp', 'livescript', 'llvm ir', 'lua', 'makefile', 'markdown',
  'markup', 'matlab', 'mathematica', 'mermaid', 'nix', 'notion formula', 'objective-c', 'ocaml', 'pascal', 'perl',
  'php', 'plain text', 'powershell', 'prolog', 'protobuf', 'purescript', 'python', 'r', 'racket', 'reason', 'ruby',
  'rust', 'sass', 'scala', 'scheme', 'scss', 'shell', 'smalltalk', 'solidity', 'sql', 'swift', 'toml', 'typescript',
  'vb.net', 'verilog', 'vhdl', 'visual basic', 'webassembly', 'xml', 'yaml', 'java/c/c++/c#',
];

/** Other names for Notion's languages, as used on code fences. */
const OTHER_NAMES: Partial<Record<Language, string>> = {
  assembly: 'asm nasm',
  bash: 'zsh',
  c: 'h',
  'c#': 'cs csharp',
  'c++': 'cpp cc cxx hpp',
  clojure: 'clj',
  coffeescript: 'coffee',
  diff: 'patch',
  docker: 'dockerfile',
  elixir: 'ex exs',
  erlang: 'erl',
  'f#': 'fs fsharp',
  go: 'golang',
  graphql: 'gql',
  haskell: 'hs',
  hcl: 'terraform tf',
  html: 'htm',
  javascript: 'js jsx mjs cjs node',
  json: 'jsonc json5 jsonl',
  julia: 'jl',
  kotlin: 'kt kts',
  latex: 'tex',
  'llvm ir': 'llvm',
  makefile: 'make',
  markdown: 'md',
  'objective-c': 'objc',
  perl: 'pl',
  'plain text': 'text txt plain plaintext',
  powershell: 'ps1 pwsh',
  protobuf: 'proto',
  python: 'py python3',
  ruby: 'rb',
  rust: 'rs',
  shell: 'sh console',
  sql: 'postgresql postgres mysql sqlite',
  typescript: 'ts tsx',
  'visual basic': 'vb vba',
  webassembly: 'wasm wat',
  xml: 'svg',
  yaml: 'yml',
};

/** Finds Notion's name for a language, because it refuses any that is not on its list. */
export function notionLanguage(typed: string): Language | undefined {
  const name = typed.toLowerCase() || 'plain text';
  return LANGUAGES.find(
    (each) => each === name || each.replaceAll(' ', '-') === name || OTHER_NAMES[each]?.split(' ').includes(name),
  );
}
