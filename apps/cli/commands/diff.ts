import type { Command } from 'commander';
import type { DiffQuery } from '#events';
import { InputError } from '#limits';
import { sourceClusterOption } from '../log-flags.js';

interface DiffFlags extends DiffQuery {
  json?: boolean;
  markdown?: string | true;
  keepSecrets?: boolean;
  sourceCluster?: string;
}

export function registerDiff(program: Command): void {
  program
    .command('diff')
    .description('say what changed between two moments of a log, and who changed it')
    .argument('<log...>', 'files, folders, or - for standard input')
    .requiredOption('--from <sequence|time>', 'after this event, or at this time; 0 is the start')
    .option('--to <sequence|time>', 'likewise (default: the end)')
    .option('--kind <kind>', 'only this kind')
    .option('--namespace <namespace>', 'only this namespace')
    .option('--name <name>', 'only objects of this name')
    .option('--actor <actor>', 'only objects that this user or field manager wrote')
    .option('--all', 'also what was changed and changed back, or made and deleted')
    .option('--json', 'print JSON')
    .option('--markdown [file]', 'also write Markdown for a ticket; without a file, print it instead')
    .option('--keep-secrets', 'print Secret values as they are, not as placeholders')
    .addOption(sourceClusterOption())
    .action(printDiff);
}

async function printDiff(paths: string[], flags: DiffFlags): Promise<void> {
  const { json, markdown, keepSecrets, sourceCluster, ...query } = flags;
  const { diffMarkdown, formatDiff } = await import('#diff-text');
  const { diffOf, printableJson, readHistory } = await import('#events');
  const { prepareFile, writeFile } = await import('../replaying/files.js');
  const printsMarkdown = markdown === true || markdown === '-';
  if (printsMarkdown && json) throw new InputError('With --json, give --markdown a file.');
  if (markdown && !printsMarkdown) prepareFile(markdown);
  const history = await readHistory(paths, { keepSecrets, sourceCluster });
  const diff = await diffOf(history, query);
  const warnings = [...history.allWarnings, ...(await history.filterWarnings(query))];
  if (printsMarkdown) return console.log(diffMarkdown(diff, warnings).trimEnd());
  if (markdown) writeFile(markdown, diffMarkdown(diff, warnings));
  if (json) return console.log(printableJson({ ...diff, warnings }));
  for (const warning of warnings) console.error(`warning: ${warning}`);
  console.log(formatDiff(diff));
}
