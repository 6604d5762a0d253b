import type { VNode } from 'preact';
import { formatCount, formatTime, plural } from '../core/format.js';
import type { RunOptions } from '../core/views.js';
import { Facts } from '../ui/page.js';

/** Each option that was given, under its name in the form. */
function optionRows(options: RunOptions): Record<string, string | undefined> {
  const { trials, seed, perturb, from, to, namespace, actor, invariants, expect, standIns, minFidelity } = options;
  const further = [
    options.whatIf && 'what-if',
    options.drift && 'drift',
    options.cluster === 'real' && 'real API server',
    options.upgrade && 'upgrade and rollback',
  ];
  return {
    Trials: trials === undefined ? undefined : formatCount(trials),
    Seed: seed?.toString(),
    Perturbations: perturb && (perturb.join(', ') || 'none'),
    'Further checks': further.filter(Boolean).join(', '),
    From: from && formatTime(from),
    To: to && formatTime(to),
    Namespaces: namespace?.join(', '),
    Invariants: invariants?.map(({ name }) => name).join(', '),
    'Grace period': options.graceSeconds === undefined ? undefined : `${options.graceSeconds} s`,
    'Intended differences': expect && expect.map(({ kind }) => kind).join(', '),
    Actors: actor?.join(', '),
    'Stand-ins': standIns === undefined ? undefined : standIns ? 'on' : 'off',
    'Least fidelity': minFidelity?.toString(),
    Network: options.allowNetwork ? 'allowed' : undefined,
    'Looked at': options.newRecords === undefined ? undefined : `the last ${plural(options.newRecords, 'record')}`,
  };
}

export function OptionFacts({ options }: { options: RunOptions }): VNode {
  const rows = optionRows(options);
  return Object.values(rows).some(Boolean) ? <Facts rows={rows} /> : <p class="quiet">All are at their defaults.</p>;
}

export function optionsLine(options: RunOptions): string {
  return Object.entries(optionRows(options))
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join(' · ');
}
