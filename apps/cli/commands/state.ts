import type { Command } from 'commander';
import type { EventFilter } from '#events';
import { sourceClusterOption } from '../log-flags.js';

interface StateFlags extends EventFilter {
  at?: string;
  json?: boolean;
  keepSecrets?: boolean;
  sourceCluster?: string;
}

/** As kubectl prints objects, so that two states can be compared as text. */
function withSortedKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const fields = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(fields.map(([key, field]) => [key, withSortedKeys(field)]));
}

export function registerState(program: Command): void {
  program
    .command('state')
    .description('print the objects as they were at a point in a log, as a v1 List')
    .argument('<log...>', 'files, folders, or - for standard input')
    .option('--at <sequence|time>', 'after this event, or at this time (default: the end)')
    .option('--kind <kind>', 'only this kind')
    .option('--namespace <namespace>', 'only this namespace')
    .option('--name <name>', 'only objects of this name')
    .option('--json', 'print JSON instead of YAML')
    .option('--keep-secrets', 'print Secret values as they are, not as placeholders')
    .addOption(sourceClusterOption())
    .action(async (paths: string[], { json, keepSecrets, sourceCluster, ...query }: StateFlags) => {
      const { printable, printableJson, readHistory } = await import('#events');
      const history = await readHistory(paths, { keepSecrets, sourceCluster });
      const list = { apiVersion: 'v1', kind: 'List', items: (await history.state(query)).map(withSortedKeys) };
      const warnings = [...history.allWarnings, ...(await history.filterWarnings(query))];
      for (const warning of warnings) console.error(`warning: ${warning}`);
      if (json) return console.log(printableJson(list));
      const { Document, visit } = await import('yaml');
      const document = new Document(list, { version: '1.1', aliasDuplicateObjects: false, compat: 'core' });
      // An escape means the same character only inside double quotes.
      visit(document, {
        Scalar(_key, node) {
          const line = typeof node.value === 'string' ? node.value.replaceAll('\n', '') : '';
          if (printable(line) !== line || node.value === '<<') node.type = 'QUOTE_DOUBLE';
        },
      });
      const yaml = document.toString({ lineWidth: 0, directives: false });
      console.log(yaml.slice(0, -1).split('\n').map(printable).join('\n'));
    });
}
