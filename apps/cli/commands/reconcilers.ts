import type { Command } from 'commander';

export function registerReconcilers(program: Command): void {
  program
    .command('reconcilers')
    .description('list the reconcilers that can be given by name, with their versions')
    .option('--reconcilers <dir>', 'also list the modules in this folder (RELIST_RECONCILERS)')
    .option('--json', 'print one JSON document instead of text')
    .action(async (flags: { reconcilers?: string; json?: boolean }) => {
      const { listReconcilers } = await import('#replay');
      const { formatReconcilers } = await import('#reporting');
      const { printableJson } = await import('#events');
      const items = await listReconcilers({
        folder: flags.reconcilers ?? (process.env.RELIST_RECONCILERS || undefined),
      });
      process.stdout.write(flags.json ? `${printableJson({ items })}\n` : formatReconcilers(items));
    });
}
