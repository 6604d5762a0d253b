import {
  builtinKind,
  builtinSchema,
  groupKind,
  type KindInfo,
  type KubeObject,
  type ObjectType,
  type Schema,
} from '#kube';
import { customKinds } from './custom/custom-kinds.js';
import { customRules } from './custom/custom-rules.js';
import { withoutPruning } from './custom/custom-schema.js';
import { decoderOf, type Decoder } from './decode/decoder.js';
import { RULES } from './kinds/index.js';
import type { KindOrigin, KindRules } from './kinds/rules.js';
import type { Store } from './store/store.js';

/** All that the server knows of one version of a kind. */
export interface KindModel {
  /** As `groupKind` gives it. */
  name: string;
  origin: KindOrigin;
  info: KindInfo;
  rules: KindRules;
  readonly schema: Schema;
  readonly decode: Decoder;
}

/** Bounds the cache, since a client may name any number of kinds. */
const MAX_CACHED_KINDS = 2000;
const cached = new Map<string, Map<string, KindModel>>();
let cachedCount = 0;
let latest: KindModel | undefined;
const modelsByDefinition = new WeakMap<object, KindModel[]>();

function model(origin: KindOrigin, info: KindInfo, rules: KindRules, storage?: KindInfo): KindModel {
  let schema: Schema | undefined;
  let decode: Decoder | undefined;
  return {
    name: groupKind(info),
    origin,
    info,
    rules,
    get schema() {
      return (schema ??= info.schema ?? {
        keepsUnknown: true,
        properties: { metadata: builtinSchema('meta.v1.ObjectMeta') },
      });
    },
    get decode() {
      return (decode ??= throughStorage(decoderOf(this.schema, false), storage?.schema));
    },
  };
}

/**
 * The server also defaults an object by the version that it is stored in. It prunes by that too, but a CRD's conversion
 * webhook is often missing from a project's manifests, and then pruning would lose fields.
 */
function throughStorage(decode: Decoder, storage: Schema | undefined): Decoder {
  if (!storage) return decode;
  const store = decoderOf(withoutPruning(storage), false);
  return (value, previous, lenient) => store(decode(value, previous, lenient), previous, lenient);
}

function guessedInfo({ apiVersion, kind }: ObjectType): KindInfo {
  const singular = kind.toLowerCase();
  const plural = /(s|x|ch|sh)$/.test(singular) ? `${singular}es` : `${singular.replace(/(?<![aeiou])y$/, 'ie')}s`;
  const verbs = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
  const lists = { shortNames: [], categories: [], verbs, subresources: ['status'] };
  return { apiVersion, kind, plural, singular, namespaced: true, hasStatus: true, ...lists };
}

function standardModel(type: ObjectType): KindModel {
  // One request asks for its kind several times over.
  if (latest?.info.kind === type.kind && latest.info.apiVersion === type.apiVersion) return latest;
  let found = cached.get(type.apiVersion)?.get(type.kind);
  if (found) return (latest = found);
  const info = builtinKind(type);
  const schemaless: KindRules = { generation: 'content', ignoresMetadataInStatus: true };
  if (!info) found = model('unknown', guessedInfo(type), schemaless);
  else found = model('builtin', info, info.schema ? (RULES[groupKind(type)] ?? {}) : schemaless);
  if (cachedCount++ < MAX_CACHED_KINDS) {
    cached.set(type.apiVersion, (cached.get(type.apiVersion) ?? new Map<string, KindModel>()).set(type.kind, found));
  }
  return found;
}

export function modelsOf(definition: KubeObject): KindModel[] {
  const key = (typeof definition['spec'] === 'object' && definition['spec']) || definition;
  let models = modelsByDefinition.get(key);
  if (!models) {
    const versions = customKinds(definition);
    const storage = versions.find(({ storesOthers }) => storesOthers);
    models = versions.map((info) => model('custom', info, customRules(info), info === storage ? undefined : storage));
    modelsByDefinition.set(key, models);
  }
  return models;
}

export function modelOf(store: Store, type: ObjectType): KindModel {
  const standard = standardModel(type);
  const definition = standard.origin === 'unknown' ? store.definitions.get(standard.name) : undefined;
  if (!definition) return standard;
  const versions = modelsOf(definition);
  for (const version of versions) if (version.info.apiVersion === type.apiVersion) return version;
  // A log may hold a version that its CRD has since dropped.
  const [served] = versions;
  return served
    ? model('custom', { ...served.info, apiVersion: type.apiVersion, schema: undefined }, standard.rules)
    : standard;
}
