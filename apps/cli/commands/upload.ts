import type { Command } from 'commander';
import { sourceClusterOption } from '../log-flags.js';
import type { UploadFlags } from '../upload/upload.js';

export function registerUpload(program: Command): void {
  program
    .command('upload')
    .description("send a log to a service, and print the log's id; the same files are stored once")
    .argument('<log...>', 'files, folders, or - for standard input')
    .requiredOption('--server <url>', 'such as http://127.0.0.1:3000 (token: RELIST_APPEND_TOKEN or RELIST_TOKEN)')
    .option('--name <name>', "the log's name (default: the first file's)")
    .option('--append', 'add to the newest log of that name, or start a live one; prints the number of new records')
    .option('--idempotency-key <key>', 'what makes this upload the same as another (default: its name and bytes)')
    .option('--keep-secrets', 'have the service store Secret values as they are, not as hashes')
    .option('--json', "print the service's answer")
    .addOption(sourceClusterOption())
    .action(async (paths: string[], flags: UploadFlags) => (await import('../upload/upload.js')).upload(paths, flags));
}
