import { useWindowEvent } from '@mantine/hooks';

function dropRepeat(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Only the first click of a double click counts, on every page, because by the second another row or a dialog may be
 * under the pointer. Selecting a word still works: that happens when the button goes down.
 */
export function useSingleClicks(): void {
  useWindowEvent('click', dropRepeat, true);
}
