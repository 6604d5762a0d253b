import type { Command } from 'commander';
import { ServerConfig, type ServerFlags } from '../../server/config.js';

export function registerServe(program: Command): void {
  program
    .command('serve')
    .description('run the service: the REST API and the web pages')
    .option('--port <port>', 'port to listen on; 0 picks a free one (RELIST_PORT, default 3000)')
    .option(
      '--host <address>',
      'address to listen on; beyond loopback, set RELIST_TOKEN (RELIST_HOST, default 127.0.0.1)',
    )
    .option('--data <dir>', 'folder for the database (RELIST_DATA, default ./data)')
    .option('--reconcilers <dir>', 'folder of reconciler modules (RELIST_RECONCILERS)')
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate (RELIST_TLS_CERT)')
    .option('--tls-key <file>', 'the PEM key of that certificate (RELIST_TLS_KEY)')
    .action(async (flags: ServerFlags) => {
      const config = new ServerConfig(flags);
      // Decorators need it, and the bundle of the server loads its parts in no promised order.
      await import('reflect-metadata');
      const { startServer } = await import('../../server/server.js');
      const server = await startServer(config);
      const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
      console.log(`Relist is listening on ${server.url}`);
      await stopped;
      await server.close();
    });
}
