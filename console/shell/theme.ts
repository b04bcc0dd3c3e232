import { alpha, type CSSVariablesResolver, createTheme } from '@mantine/core';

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

/** For badges and alerts: the colour that tints the ground, and text that can be read on it in light and in dark. */
const TINTS = {
  cyan: ['#1098ad', '#0a6474', '#66d9e8'],
  green: ['#2f9e44', '#1b6b2e', '#69db7c'],
  yellow: ['#fab005', '#7a5200', '#ffd43b'],
  orange: ['#f76707', '#a33a08', '#ffa94d'],
  red: ['#f03e3e', '#b02020', '#ff9b9b'],
  blue: ['#228be6', '#1558a0', '#74c0fc'],
  gray: ['#868e96', '#454c55', '#c3c8d0'],
} as const;

function tints(text: 1 | 2): Record<string, string> {
  return Object.fromEntries(
    Object.entries(TINTS).flatMap(([name, colors]) => [
      [`--mantine-color-${name}-light`, alpha(colors[0], 0.14)],
      [`--mantine-color-${name}-light-hover`, alpha(colors[0], 0.22)],
      [`--mantine-color-${name}-light-color`, colors[text]],
    ]),
  );
}

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...tints(1),
    '--mantine-color-dimmed': '#5c6470',
    '--mantine-color-placeholder': '#7b838f',
    '--page': '#f6f7f9',
    '--line': '#e1e4e9',
  },
  dark: { ...tints(2), '--mantine-color-placeholder': '#858e9a', '--page': '#16181d', '--line': '#2e323a' },
});
