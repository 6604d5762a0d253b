import { compare, type Comparison, replay, type Report, type RunControl } from '#replay';
import type { HistorySource } from '#events';
import type { EngineTask } from './protocol.js';

export function runTask(
  { type, modules, options, threads }: EngineTask,
  source: HistorySource,
  control: RunControl,
): Promise<Report | Comparison> {
  return type === 'comparison'
    ? compare(source, modules, options, { ...control, threads })
    : replay(source, modules[0]!, options, { ...control, threads });
}
