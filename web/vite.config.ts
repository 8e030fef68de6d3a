import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig(({ command }) => ({
  base: './',
  plugins: [react()],
  build: { outDir: 'static/app', emptyOutDir: true },
  logLevel: command === 'build' ? 'error' : 'info',
  server: {
    proxy: { '/nifi-api': { target: process.env.PENSTOCK_URL ?? 'https://127.0.0.1:8443', secure: false, changeOrigin: true } },
  },
}));
