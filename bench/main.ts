import { availableParallelism, cpus } from 'node:os';
import { benchIngest, formatIngest } from './ingest.js';
import { benchScale } from './scale.js';
import { benchTrials } from './trials.js';

const parts = new Map<string, () => Promise<string> | string>([
  ['trials', benchTrials],
  ['scale', benchScale],
  ['ingest', async () => formatIngest(await benchIngest())],
]);

const wanted = process.argv.length > 2 ? process.argv.slice(2) : [...parts.keys()];
if (wanted.every((name) => parts.has(name))) {
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
  for (const name of wanted) console.log(`\n${await parts.get(name)!()}`);
} else {
  console.error(`Usage: npm run bench [-- ${[...parts.keys()].join(' | ')}]`);
  process.exitCode = 2;
}
