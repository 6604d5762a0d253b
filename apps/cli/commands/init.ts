import type { Command } from 'commander';

export function registerInit(program: Command): void {
  program
    .command('init')
    .description("write a Go operator's module from its kubebuilder project or its install manifest")
    .argument('[project|install.yaml]', 'a folder or a file', '.')
    .option('--out <file.mjs>', 'where to write the module', 'operator.mjs')
    .action(async (source: string, { out }: { out: string }) => {
      const [{ initModule }, { printable }] = await Promise.all([import('#init'), import('#events')]);
      const { written, buildCommand, notes } = await initModule(source, out);
      console.log(`Wrote ${written.join(' and ')}.`);
      if (notes.length > 0) console.log(`\nTo check:\n${notes.map((note) => `- ${printable(note)}`).join('\n')}`);
      console.log(`\nNext: ${buildCommand}`);
    });
}
