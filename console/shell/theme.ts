import { type CSSVariablesResolver, createTheme } from '@mantine/core';

export const MONOSPACE = '"JetBrains Mono", ui-monospace, Menlo, Consolas, monospace';

export const theme = createTheme({
  primaryColor: 'cyan',
  primaryShade: 9,
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  fontFamily: 'Inter, system-ui, sans-serif',
  fontFamilyMonospace: MONOSPACE,
  headings: {
    fontWeight: '650',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1.05rem' }, h3: { fontSize: '0.95rem' } },
  },
  colors: {
    dark: [
      '#e6e8eb',
      '#c3c8d0',
      '#9aa3af',
      '#6b7480',
      '#3a3f48',
      '#2e323a',
      '#272a31',
      '#1e2127',
      '#16181d',
      '#101216',
    ],
  },
  components: {
    Badge: { defaultProps: { variant: 'light', radius: 'sm', tt: 'none', fw: 600 } },
    Button: { defaultProps: { fw: 550 } },
    Paper: { defaultProps: { withBorder: true } },
    Modal: { defaultProps: { closeButtonProps: { 'aria-label': 'Close' } }, styles: { title: { fontWeight: 650 } } },
    Notification: { defaultProps: { withBorder: true, closeButtonProps: { 'aria-label': 'Dismiss' } } },
    Menu: { defaultProps: { position: 'bottom-end', shadow: 'md' } },
    Text: { defaultProps: { size: 'sm' } },
  },
});

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: { '--mantine-color-dimmed': '#5c6470', '--page': '#f6f7f9', '--line': '#e1e4e9' },
  dark: { '--page': '#16181d', '--line': '#2e323a' },
});
