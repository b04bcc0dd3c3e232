const GENERATED_NOTE = '<!-- Written by `npm run docs` from the declarations in server/. -->';

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

export const code = (text: string): string => `\`${text}\``;

export const page = (...blocks: string[]): string => `${[GENERATED_NOTE, ...blocks.filter(Boolean)].join('\n\n')}\n`;
