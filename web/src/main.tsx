import '@xyflow/react/base.css';
import './ui/theme.css';
import './ui/ui.css';
import './ui/containers.css';
import './shell/shell.css';
import './canvas/canvas.css';
import './canvas/boxes.css';
import './forms/forms.css';
import './inspect/inspect.css';

import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries } from './api/client';
import { App } from './shell/App';
import { restoreTheme } from './shell/theme';

restoreTheme();
createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
