import type { Command } from 'commander';
import { ServerConfig } from '../../server/config.js';

export function registerWorker(program: Command): void {
  program
    .command('worker')
    .description('run trials for the servers that share the Redis at RELIST_REDIS_URL')
    .action(async () => {
      const { startWorker } = await import('../../server/workers/trial-worker.js');
      const worker = await startWorker(new ServerConfig());
      const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
      console.log(`Relist is waiting for trials, ${worker.threads} at a time`);
      await stopped;
      await worker.close();
      // A batch that outlasted the wait, or a connection that is still retrying, would keep the process alive.
      process.exit(0);
    });
}
