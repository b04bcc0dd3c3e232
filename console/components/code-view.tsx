import { Text } from '@mantine/core';
import { type ReactNode, type Ref, useMemo } from 'react';
import { visible } from './format.ts';
import type { Line } from './lines.ts';
import { type ListHandle, VirtualList } from './virtual-list.tsx';

interface Props {
  label: string;
  lines: Line[];
  maxHeight: string;
  /** Draws the lines of kind `file`. */
  heading?(line: Line): ReactNode;
  onEnd?(): void;
  ref?: Ref<ListHandle>;
}

/** A file or a diff of any length, with its line numbers. */
export function CodeView({ lines, heading, ...list }: Props): ReactNode {
  const { hasBefore, digits } = useMemo(() => {
    const highest = lines.reduce((most, { before = 0, after = 0 }) => Math.max(most, before, after), 0);
    return { hasBefore: lines.some(({ before }) => before), digits: highest && String(highest).length };
  }, [lines]);
  function row(index: number): ReactNode {
    const line = lines[index] as Line;
    if (line.kind === 'file') return heading?.(line);
    return (
      <div className="line mono" data-kind={line.kind}>
        {hasBefore && <span className="number">{line.before}</span>}
        {digits > 0 && <span className="number">{line.after}</span>}
        <span className="text">{visible(line.text)}</span>
        {line.ending && (
          <Text span c="dimmed" fz={11} lh="inherit" px={8} flex="none" title="This line’s ending">
            {line.ending}
          </Text>
        )}
      </div>
    );
  }
  return (
    <div style={{ '--digits': `${digits}ch` } as object}>
      <VirtualList count={lines.length} rowHeight={20} row={row} {...list} />
    </div>
  );
}
