import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { benchGo } from './go.js';
import { benchIngest, formatIngest } from './ingest.js';
import { isBuilt } from './module-figures.js';
import { benchRelease } from './release.js';
import { benchScale } from './scale.js';
import { benchTrials } from './trials.js';
import { benchWrites } from './writes.js';

const parts = new Map<string, () => Promise<string> | string>([
  ['trials', benchTrials],
  ['go', benchGo],
  ['scale', benchScale],
  ['ingest', async () => formatIngest(await benchIngest())],
  ['writes', benchWrites],
]);

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
const words = process.argv.slice(2);
const [first, checkout] = words;

if (first === 'release' && checkout && words.length === 2) {
  // npm runs a script in the project's folder, and keeps the caller's in INIT_CWD.
  const folder = resolve(process.env.INIT_CWD ?? '', checkout);
  if (isBuilt(folder)) console.log(`${machine}\n\n${await benchRelease(folder)}`);
  else fail(`${folder} is not a built checkout of Relist. Run \`npm run setup\` there.`);
} else if (words.every((name) => parts.has(name))) {
  console.log(machine);
  for (const name of words.length > 0 ? words : parts.keys()) console.log(`\n${await parts.get(name)!()}`);
} else {
  fail(`Usage: npm run bench [-- ${[...parts.keys()].join(' | ')} | release DIR]`);
}

function fail(message: string): void {
  console.error(message);
  process.exitCode = 2;
}
