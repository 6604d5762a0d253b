import type { Edit, Hook } from './hook.js';

const READ_CLOCK = 'relistwire.ReadClock()';
const DREW_RANDOM = 'relistwire.DrewRandom()';

const mathRand: Edit[] = [
  { package: 'math/rand', function: ['Rand.Int63'], code: DREW_RANDOM },
  { package: 'math/rand', function: ['Rand.Uint64'], code: DREW_RANDOM },
  { package: 'math/rand', struct: 'rngSource', code: 'relistEpoch int32' },
  {
    package: 'math/rand',
    function: ['rngSource.Seed'],
    code: '$receiver.relistEpoch = relistwire.EpochOfSeed($parameter1)',
  },
  {
    package: 'math/rand',
    function: ['rngSource.Uint64'],
    code: `if $receiver.relistEpoch != 0 && $receiver.relistEpoch != relistwire.Epoch {
      $receiver.Seed(relistwire.NewSeed());
      $receiver.relistEpoch = relistwire.Epoch
    }`,
  },
];

/** Hooks in Go's own packages. With the files under go/std, they put the program in the host's hands. */
export const standardLibraryHooks: Hook[] = [
  {
    name: 'runtime',
    variants: [
      [
        { package: 'runtime', struct: 'g', code: 'relist RelistLocals' },
        {
          package: 'runtime',
          function: ['newproc1'],
          after: 'newg.parentGoid = callergp.goid',
          code: 'newg.relist.Context = callergp.relist.Context; newg.relist.Noticed = 0',
        },
        { package: 'runtime', function: ['sbrk'], call: 'growMemory', code: 'relistGrowMemory' },
        // No memory can be given back, and the scavenger's naps would count as timers.
        { package: 'runtime', function: ['scavengerState.wake'], code: 'return' },
        { package: 'syscall/js', function: ['handleEvent'], code: 'return relistwire.Receive()' },
        {
          package: 'syscall',
          function: ['Write'],
          code: `if $parameter1 == Stdout || $parameter1 == Stderr {
            relistwire.Print($parameter2);
            return len($parameter2), nil
          }`,
        },
        {
          // The host's files answer at once, and need no callback.
          package: 'syscall',
          function: ['fsCall'],
          code: 'defer recoverErr(&$result2); return jsFS.Call($parameter1, $parameter2...), nil',
        },
      ],
    ],
  },
  {
    name: 'clock',
    variants: [
      [
        { package: 'time', function: ['initLocal'], code: 'localLoc.name = "UTC"; return' },
        { package: 'time', function: ['Now'], code: READ_CLOCK },
        { package: 'time', function: ['Since'], code: READ_CLOCK },
        { package: 'time', function: ['Until'], code: READ_CLOCK },
      ],
    ],
  },
  {
    name: 'math-rand',
    without: 'random numbers from math/rand go unnoticed, and may repeat after a restart',
    variants: [mathRand],
  },
  {
    name: 'math-rand-v2',
    without: 'random numbers from math/rand/v2 go unnoticed',
    variants: [[{ package: 'math/rand/v2', function: ['runtimeSource.Uint64'], code: DREW_RANDOM }]],
  },
  {
    name: 'crypto-rand',
    without: 'random numbers from crypto/rand go unnoticed',
    variants: [
      [{ package: 'crypto/internal/sysrand', function: ['Read'], code: DREW_RANDOM }],
      [{ package: 'crypto/rand', function: ['reader.Read'], code: DREW_RANDOM }],
    ],
  },
];
