import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './shell/styles.css';
import { MantineProvider } from '@mantine/core';
import { ModalsProvider } from '@mantine/modals';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { createQueryClient } from './api/queries.ts';
import { App } from './shell/app.tsx';
import { styleNonce } from './shell/nonce.ts';
import { cssVariables, theme } from './shell/theme.ts';

// Where the library that locks scrolling behind a dialog looks for the nonce.
Object.assign(window, { __webpack_nonce__: styleNonce() });

createRoot(document.getElementById('root') as HTMLElement).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={cssVariables}
    defaultColorScheme="auto"
    getStyleNonce={styleNonce}
  >
    <QueryClientProvider client={createQueryClient()}>
      <Router base="/console">
        <ModalsProvider>
          <Notifications limit={3} />
          <App />
        </ModalsProvider>
      </Router>
    </QueryClientProvider>
  </MantineProvider>,
);
