import type { MarkdownIt } from 'markdown-it';
import { type Block, isListItem, type Span, textOf } from './document.ts';
import { destination, longestBacktickRun, renderSpans } from './render-spans.ts';
import { createParser } from './syntax.ts';

/** GitHub's Markdown, which `parseMarkdown` reads back to the same blocks. */
export function renderMarkdown(blocks: Block[]): string {
  return new Renderer(createParser()).blocks(blocks);
}

class Renderer {
  constructor(private readonly parser: MarkdownIt) {}

  blocks(blocks: Block[]): string {
    let markdown = '';
    let previous: Block | undefined;
    let number = 0;
    for (const block of blocks) {
      const continuesList = isListItem(block) && previous?.type === block.type;
      number = block.start ?? (continuesList ? number + 1 : 1);
      const text = this.block(block, number);
      if (text && markdown) markdown += continuesList ? '\n' : '\n\n';
      markdown += text;
      previous = block;
    }
    return markdown;
  }

  private block(block: Block, number: number): string {
    const { type, spans, source = '' } = block;
    switch (type) {
      case 'bulleted_list_item':
        return this.item('- ', '', block);
      case 'numbered_list_item':
        return this.item(`${number}. `, '', block);
      case 'to_do':
        return this.item('- ', block.checked ? '[x] ' : '[ ] ', block);
      case 'quote':
        return prefixed(this.withChildren(this.line(spans), block), '> ', '> ');
      case 'code': {
        const fence = '`'.repeat(Math.max(3, longestBacktickRun(textOf(spans)) + 1));
        return this.withChildren(`${fence}${block.language ?? ''}\n${textOf(spans)}\n${fence}`, block);
      }
      case 'equation':
        return `$$\n${textOf(spans)}\n$$`;
      case 'divider':
        return '---';
      case 'table':
        return this.table(block.children);
      case 'image':
      case 'file':
        return `${type === 'image' ? '!' : ''}[${this.spans([{ text: textOf(spans) }])}](${destination(source)})`;
      case 'paragraph':
      case 'table_row':
        return this.withChildren(this.line(spans), block);
      default: {
        const text = this.spans(spans).replace(/(?<=^| )#+$/, '\\$&');
        return this.withChildren(`${'#'.repeat(Number(type.at(-1)))} ${text}`, block);
      }
    }
  }

  private spans(spans: Span[]): string {
    return renderSpans(this.parser, spans).trim();
  }

  /** Renders text, escaping anything that would start a block of another kind. */
  private line(spans: Span[]): string {
    return this.spans(spans)
      .replace(/^(#+(\s|$)|>|[-+]([-\s]|$))/, '\\$&')
      .replace(/^(\d+)([.)](\s|$))/, '$1\\$2');
  }

  private withChildren(text: string, { children }: Block): string {
    return [text, this.blocks(children)].filter(Boolean).join('\n\n');
  }

  private item(marker: string, box: string, block: Block): string {
    const text = box + this.line(block.spans);
    const [first] = block.children;
    // An empty item, or a list that does not start at 1, cannot follow text directly.
    const isTight = text && first && isListItem(first) && textOf(first.spans).trim() && (first.start ?? 1) === 1;
    const body = isTight ? `${text}\n${this.blocks(block.children)}` : this.withChildren(text, block);
    return prefixed(body, marker, ' '.repeat(marker.length));
  }

  private table(rows: Block[]): string {
    const lines = rows.map(({ cells = [] }) => cells.map((cell) => this.spans(cell).replaceAll('|', '\\|')));
    lines.splice(
      1,
      0,
      (lines[0] ?? []).map(() => '---'),
    );
    return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  }
}

function prefixed(text: string, first: string, rest: string): string {
  return text
    .split('\n')
    .map((line, index) => {
      const prefix = index === 0 ? first : rest;
      return line ? prefix + line : prefix.trimEnd();
    })
    .join('\n');
}
