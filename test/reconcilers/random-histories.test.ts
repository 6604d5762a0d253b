import fc from 'fast-check';
import { historyOfText } from '#events';
import { loadReconciler, replay } from '#replay';
import { formatReport } from '#reporting';
import { histories } from './histories.js';

// For a longer search: HISTORIES=500 HISTORY_SEED=2 npm run jest -- random-histories
const amount = Number(process.env.HISTORIES ?? 6);
const seed = Number(process.env.HISTORY_SEED ?? 1);

test.each(Object.entries(histories))(
  '%s@fixed has no error when parents, inputs and neighbours come, change and go',
  async (name, arbitrary) => {
    const module = await loadReconciler(`${name}@fixed`, {});
    for (const [index, log] of fc.sample(arbitrary, { seed, numRuns: amount }).entries()) {
      const history = await historyOfText(log, 'history.jsonl');
      const report = await replay(
        history,
        module,
        { trials: 25, seed: index, whatIf: index % 4 === 0 },
        { threads: 1 },
      );
      if (report.divergences.some(({ severity }) => severity === 'error')) {
        throw new Error(`${formatReport(report)}\nhistory.jsonl:\n${log}`);
      }
      expect(report.events.replayed).toBeGreaterThan(0);
    }
  },
  amount * 60_000,
);
