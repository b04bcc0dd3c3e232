import { Box } from '@mantine/core';
import { useVirtualizer } from '@tanstack/react-virtual';
import { memo, type ReactNode, type Ref, useEffect, useImperativeHandle, useRef } from 'react';

export interface ListHandle {
  scrollTo(index: number): void;
}

interface Props {
  label: string;
  count: number;
  rowHeight: number;
  maxHeight: string;
  row(index: number): ReactNode;
  /** Called while the last rows are in view. */
  onEnd?(): void;
  ref?: Ref<ListHandle>;
}

const OVERSCAN = 12;

/** Scrolling draws only the rows that are new. */
const Drawn = memo(({ row, index }: Pick<Props, 'row'> & { index: number }): ReactNode => row(index));

/** Draws only the rows in view. A row may differ from `rowHeight`, but each that does moves all after it. */
export function VirtualList({ label, count, rowHeight, maxHeight, row, onEnd, ref }: Props): ReactNode {
  const frame = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count,
    overscan: OVERSCAN,
    getScrollElement: () => frame.current,
    estimateSize: () => rowHeight,
  });
  useImperativeHandle(ref, () => ({ scrollTo: (index) => list.scrollToIndex(index, { align: 'start' }) }));
  const items = list.getVirtualItems();
  const isAtEnd = (items.at(-1)?.index ?? -1) >= count - 1;
  useEffect(() => {
    if (isAtEnd) onEnd?.();
  });
  return (
    <Box
      component="section"
      ref={frame}
      aria-label={label}
      tabIndex={0}
      mah={maxHeight}
      style={{ overflowY: 'auto', outlineOffset: -2 }}
    >
      <div style={{ height: list.getTotalSize(), position: 'relative' }}>
        <div style={{ position: 'absolute', insetInline: 0, top: items[0]?.start }}>
          {items.map(({ index }) => (
            <div key={index} data-index={index} ref={list.measureElement}>
              <Drawn row={row} index={index} />
            </div>
          ))}
        </div>
      </div>
    </Box>
  );
}
