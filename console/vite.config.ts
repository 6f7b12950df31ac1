import { defineConfig } from 'vite';
import { embed } from './tools/embed.ts';

// `npm run dev` passes API calls on to a running server, which accepts only its own origin.
const server = process.env.OGHAM_URL ?? 'http://127.0.0.1:8888';
const toServer = { target: server, changeOrigin: true, headers: { origin: server } };

export default defineConfig({
  base: '/console/',
  plugins: [embed()],
  build: {
    target: ['chrome123', 'firefox120', 'safari17.5'], // The first to have light-dark().
    assetsInlineLimit: 0, // The content security policy allows no data: URLs.
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    license: { fileName: 'assets/licences.md' },
    rolldownOptions: {
      // These libraries mark modules for servers that render React, which means nothing here.
      onLog(level, log, report) {
        if (log.code !== 'MODULE_LEVEL_DIRECTIVE') report(level, log);
      },
    },
  },
  server: { proxy: { '/druid': toServer, '/ogham': toServer, '/status': toServer } },
});
