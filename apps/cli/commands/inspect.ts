import type { Command } from 'commander';
import type { Bounds, EventFilter, History, Window } from '#events';
import { sourceClusterOption } from '../log-flags.js';

interface InspectFlags extends EventFilter, Bounds {
  events?: boolean;
  object?: string;
  json?: boolean;
  keepSecrets?: boolean;
  sourceCluster?: string;
}

export function registerInspect(program: Command): void {
  program
    .command('inspect')
    .description('say what is in a log and what trouble it shows, or list its events as field diffs')
    .argument('<log...>', 'files, folders, or - for standard input')
    .option('--object <kind/namespace/name>', "one object's history; KIND/NAME matches any namespace")
    .option('--events', 'list the events; so does each of the next four')
    .option('--kind <kind>', 'only events of this kind')
    .option('--namespace <namespace>', 'only events in this namespace')
    .option('--name <name>', 'only events of objects with this name')
    .option('--actor <actor>', 'only events by this user or field manager')
    .option('--from <sequence|time>', 'only from this event or time on, in the summary or in the list')
    .option('--to <sequence|time>', 'only up to this event or time')
    .option('--json', 'print JSON')
    .option('--keep-secrets', 'print Secret values as they are, not as placeholders')
    .addOption(sourceClusterOption())
    .action(
      async (
        paths: string[],
        { json, keepSecrets, sourceCluster, events, object, from, to, ...given }: InspectFlags,
      ) => {
        const { readHistory, requireInOrder } = await import('#events');
        const { filterOfObject, printEvents } = await import('../inspect/events.js');
        const filter = { ...given, ...(object !== undefined && filterOfObject(object)) };
        const history = await readHistory(paths, { keepSecrets, sourceCluster });
        requireInOrder(history.outline, { from, to });
        const window = history.windowOf({ from, to });
        if (events || Object.keys(filter).length > 0) await printEvents(history, filter, window, json);
        else await printSummary(history, from || to ? window : undefined, json);
      },
    );
}

async function printSummary(history: History, window: Window | undefined, json?: boolean): Promise<void> {
  const { printableJson, suitedReconcilers } = await import('#events');
  const { listReconcilers } = await import('#replay');
  const { formatSummary } = await import('../inspect/summary.js');
  const summary = await history.summary(window);
  const reconcilers = suitedReconcilers(summary, await listReconcilers({}));
  console.log(json ? printableJson({ ...summary, reconcilers }) : formatSummary(summary, reconcilers));
}
