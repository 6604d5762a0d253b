import type { KubeObject, NameRule } from '#kube';
import type { Problems } from '../problems.js';
import type { Random } from '../random.js';
import type { Store } from '../store/store.js';
import type { Identity, Struct } from '../types.js';

export interface Preparation {
  /** What a kind's rules may use of the server. */
  server: { store: Store; random: Random; timestamp(): string };
  problems: Problems;
  identity?: Identity;
  /** A recorded write keeps what it brings, and is only filled in. */
  isRecorded: boolean;
}

/** `old` is absent on create. A part that did not change is usually the very same value in both. */
export type Validator = (object: KubeObject, old: KubeObject | undefined, problems: Problems) => void;

/** `unknown` is neither built in nor defined by a CRD: its names are guesses, and either scope is accepted. */
export type KindOrigin = 'builtin' | 'custom' | 'unknown';

/** How a kind behaves, where OpenAPI does not say. */
export interface KindRules {
  /** A DNS subdomain unless given. */
  name?: NameRule;
  /** What starts a new generation: `content` is anything but metadata and status. Absent if the kind has none. */
  generation?: 'content' | ((object: KubeObject, old: KubeObject) => boolean);
  createsOnUpdate?: boolean;
  createsWithStatus?: boolean;
  needsResourceVersion?: boolean;
  needsQualifiedFinalizers?: boolean;
  orphansByDefault?: boolean;
  ignoresMetadataInStatus?: boolean;
  /** The metadata that a status update cannot change, if it can change the rest. */
  keptInStatus?: ('labels' | 'ownerReferences')[];
  /** Runs before validation. It may set fields of `object` and of its `metadata`, but must copy anything deeper. */
  prepare?(object: KubeObject, old: KubeObject | undefined, preparation: Preparation): void;
  validate?: Validator;
  validateStatus?: Validator;
}

/** By Go type. Each may set fields of the structure that it is given, but must copy anything deeper. */
export type Defaults = Record<string, (struct: Struct) => void>;
