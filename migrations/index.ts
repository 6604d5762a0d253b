import { Logs1760000000000 } from './1760000000000-logs.js';
import { Runs1760000100000 } from './1760000100000-runs.js';
import { FreshSummaries1760000150000 } from './1760000150000-fresh-summaries.js';
import { KubernetesEvents1760000160000 } from './1760000160000-kubernetes-events.js';
import { CreationKeys1760000170000 } from './1760000170000-creation-keys.js';
import { LogKeys1760000180000 } from './1760000180000-log-keys.js';
import { Sightings1760000190000 } from './1760000190000-sightings.js';

/** Oldest first. Each runs unchanged on SQLite and PostgreSQL. */
export const migrations = [
  Logs1760000000000,
  Runs1760000100000,
  FreshSummaries1760000150000,
  KubernetesEvents1760000160000,
  CreationKeys1760000170000,
  LogKeys1760000180000,
  Sightings1760000190000,
];
