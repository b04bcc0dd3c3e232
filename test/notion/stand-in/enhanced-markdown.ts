import type { StoredBlock } from './blocks.ts';
import { plain, urlOf } from './protocol.ts';
import type { Uploads } from './uploads.ts';

function inline(items: any[]): string {
  return items
    .map(({ type, plain_text, href, annotations }) => {
      if (type === 'equation') return `$\`${plain_text}\`$`;
      if (type === 'mention') return `<mention-page url="${href}"/>`;
      let text = annotations.code ? `\`${plain_text}\`` : plain_text.replace(/[\\*~`$[\]<>{}|^]/g, '\\$&');
      if (annotations.italic) text = `*${text}*`;
      if (annotations.bold) text = `**${text}**`;
      if (annotations.strikethrough) text = `~~${text}~~`;
      if (annotations.underline) text = `<span underline="true">${text}</span>`;
      return (href ? `[${text}](${href})` : text).replaceAll('\n', '<br>');
    })
    .join('');
}

/** The dialect of the Markdown endpoint, for the blocks that tests use. */
export function enhancedMarkdown(blocks: StoredBlock[], uploads: Uploads, indent = ''): string[] {
  let number = 0;
  return blocks.flatMap(({ id, type, fields, children }) => {
    number = type === 'numbered_list_item' ? number + 1 : 0;
    const text = inline(fields.rich_text ?? fields.caption ?? []);
    const nested = () => enhancedMarkdown(children, uploads, `${indent}\t`);
    const line = (start: string) => [
      indent + start + text + (fields.color ? ` {color="${fields.color}"}` : ''),
      ...nested(),
    ];
    const lines = (...all: string[]) => all.map((each) => indent + each);
    if (type.startsWith('heading_')) return line(`${'#'.repeat(Number(type.at(-1)))} `);
    switch (type) {
      case 'paragraph':
        return text ? line(/^[-#]/.test(text) ? '\\' : '') : lines('<empty-block/>');
      case 'bulleted_list_item':
        return line('- ');
      case 'numbered_list_item':
        return line(`${number}. `);
      case 'to_do':
        return line(fields.checked ? '- [x] ' : '- [ ] ');
      case 'quote':
        return line('> ');
      case 'divider':
        return lines('---');
      case 'code':
        return lines(`\`\`\`${fields.language}`, plain(fields.rich_text), '```');
      case 'equation':
        return lines('$$', fields.expression, '$$');
      case 'image':
        return lines(`![${text}](${fields.external?.url ?? uploads.signedUrl(fields.hosted)})`);
      case 'table': {
        const cells = (row: StoredBlock) => row.fields.cells.map((cell: any[]) => `<td>${inline(cell)}</td>`);
        return lines(
          '<table header-row="true">',
          ...children.flatMap((row) => ['<tr>', ...cells(row), '</tr>']),
          '</table>',
        );
      }
      case 'callout':
        return [...lines('<callout>', `\t${text}`), ...nested(), ...lines('</callout>')];
      default:
        return lines(`<unknown url="${urlOf(id)}" alt="${type}"/>`);
    }
  });
}
