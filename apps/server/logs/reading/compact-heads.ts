// Heads are most of a log's memory, and the writes to one object differ in only a few of their fields.
import { isDeepStrictEqual } from 'node:util';
import type { HeadList, RecordHead } from '#events';
import { TextColumn } from './text-column.js';

/** The fields that each record has to itself. */
const OWN_FIELDS: ReadonlySet<string> = new Set(['key', 'digest', 'time', 'resourceVersion', 'line']);
/** One copy of each of their values is kept. */
const REPEATED_FIELDS = [
  'file',
  'apiVersion',
  'kind',
  'plural',
  'namespace',
  'name',
  'actor',
  'manager',
  'uid',
  'createdAt',
] as const;
/** How many of an object's latest models a head is compared with. If none fits, it is only kept whole. */
const MOST_MODELS_TRIED = 8;
const DIGITS = '0123456789';
const BASE64URL = `ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz${DIGITS}-_`;

/** The own fields by position, outside the JavaScript heap. */
class Columns {
  readonly key = new TextColumn(BASE64URL, 22);
  readonly digest = new TextColumn(BASE64URL, 22);
  readonly time = new TextColumn(`${DIGITS}-T:.Z`, 27);
  readonly resourceVersion = new TextColumn(DIGITS, 12);
  readonly line = new TextColumn(DIGITS, 8);

  add(head: RecordHead): void {
    this.key.push(head.key);
    this.digest.push(head.digest);
    this.time.push(head.time);
    this.resourceVersion.push(head.resourceVersion);
    this.line.push(String(head.line));
  }
}

/** A head that is kept whole, and stands for the later ones that differ from it only in their own fields. */
interface Model {
  head: RecordHead;
  position: number;
  /** Of the same object. */
  earlier?: Model;
}

/** The `Record` makes a field that is added to `RecordHead` a type error here, until it has a getter. */
class PackedHead implements RecordHead, Record<keyof RecordHead, unknown> {
  constructor(
    private readonly model: Model,
    private readonly columns: Columns,
    private readonly position: number,
  ) {}

  get key(): string {
    return this.columns.key.at(this.position)!;
  }

  get digest(): string | undefined {
    return this.columns.digest.at(this.position);
  }

  get time(): string | undefined {
    return this.columns.time.at(this.position);
  }

  get resourceVersion(): string | undefined {
    return this.columns.resourceVersion.at(this.position);
  }

  get line(): number {
    return Number(this.columns.line.at(this.position));
  }

  get file(): RecordHead['file'] {
    return this.model.head.file;
  }

  get source(): RecordHead['source'] {
    return this.model.head.source;
  }

  get operation(): RecordHead['operation'] {
    return this.model.head.operation;
  }

  get apiVersion(): RecordHead['apiVersion'] {
    return this.model.head.apiVersion;
  }

  get kind(): RecordHead['kind'] {
    return this.model.head.kind;
  }

  get plural(): RecordHead['plural'] {
    return this.model.head.plural;
  }

  get namespace(): RecordHead['namespace'] {
    return this.model.head.namespace;
  }

  get name(): RecordHead['name'] {
    return this.model.head.name;
  }

  get subresource(): RecordHead['subresource'] {
    return this.model.head.subresource;
  }

  get actor(): RecordHead['actor'] {
    return this.model.head.actor;
  }

  get manager(): RecordHead['manager'] {
    return this.model.head.manager;
  }

  get refusal(): RecordHead['refusal'] {
    return this.model.head.refusal;
  }

  get form(): RecordHead['form'] {
    return this.model.head.form;
  }

  get uid(): RecordHead['uid'] {
    return this.model.head.uid;
  }

  get createdAt(): RecordHead['createdAt'] {
    return this.model.head.createdAt;
  }

  get deletedAt(): RecordHead['deletedAt'] {
    return this.model.head.deletedAt;
  }

  get finalizers(): RecordHead['finalizers'] {
    return this.model.head.finalizers;
  }

  get editsFinalizers(): RecordHead['editsFinalizers'] {
    return this.model.head.editsFinalizers;
  }

  get managed(): RecordHead['managed'] {
    return this.model.head.managed;
  }

  get lastWrite(): RecordHead['lastWrite'] {
    return this.model.head.lastWrite;
  }

  get graceful(): RecordHead['graceful'] {
    return this.model.head.graceful;
  }

  get gracePeriod(): RecordHead['gracePeriod'] {
    return this.model.head.gracePeriod;
  }

  get listed(): RecordHead['listed'] {
    return this.model.head.listed;
  }

  get selectors(): RecordHead['selectors'] {
    return this.model.head.selectors;
  }

  get defines(): RecordHead['defines'] {
    return this.model.head.defines;
  }

  get secrets(): RecordHead['secrets'] {
    return this.model.head.secrets;
  }
}

/** A growing list of heads, in about 70 bytes for each that is like an earlier one of its object. */
export class CompactHeads {
  private readonly columns = new Columns();
  /** By position. */
  private readonly models: Model[] = [];
  /** By uid, or by name without one. */
  private readonly latestModels = new Map<string, Model>();
  private readonly texts = new Map<string, string>();

  get length(): number {
    return this.models.length;
  }

  push(head: RecordHead): void {
    this.columns.add(head);
    this.models.push(this.modelLike(head) ?? this.newModel(head));
  }

  /** The first `length` heads, whatever is added later. */
  prefix(length: number): HeadList {
    const at = (position: number): RecordHead => {
      const model = this.models[position]!;
      return model.position === position ? model.head : new PackedHead(model, this.columns, position);
    };
    return {
      length,
      at,
      *[Symbol.iterator]() {
        for (let position = 0; position < length; position++) yield at(position);
      },
    };
  }

  private modelLike(head: RecordHead): Model | undefined {
    // A `HeadList` gives the heads of snapshots whole.
    if (head.source === 'snapshot') return undefined;
    let model = this.latestModels.get(head.uid ?? head.name);
    for (let tried = 0; model && tried < MOST_MODELS_TRIED; tried++) {
      if (isAlike(head, model.head)) return model;
      model = model.earlier;
    }
    return undefined;
  }

  private newModel(head: RecordHead): Model {
    this.shareTexts(head);
    const object = head.uid ?? head.name;
    const model: Model = { head, position: this.length, earlier: this.latestModels.get(object) };
    this.latestModels.set(object, model);
    return model;
  }

  private shareTexts(head: RecordHead): void {
    for (const field of REPEATED_FIELDS) {
      const text = head[field];
      if (text === undefined) continue;
      const shared = this.texts.get(text);
      if (shared === undefined) this.texts.set(text, text);
      else head[field] = shared;
    }
  }
}

function isAlike(a: RecordHead, b: RecordHead): boolean {
  return hasSharedFieldsOf(a, b) && hasSharedFieldsOf(b, a);
}

function hasSharedFieldsOf(head: RecordHead, other: RecordHead): boolean {
  for (const field in other) {
    const value = other[field as keyof RecordHead];
    const own = head[field as keyof RecordHead];
    if (own === value || OWN_FIELDS.has(field)) continue;
    if (typeof value !== 'object' || !isDeepStrictEqual(own, value)) return false;
  }
  return true;
}
