import { groupKind, isMap, type JsonMap } from '#kube';
import type { Draft } from '../record.js';
import { listOf, mapOf, textOf, type Format, type RecordSink } from './format.js';
import { misspeltKind, slipIn } from './manifest-check.js';
import { NUMBERS_AS_TEXT, restoreTypes } from './retype.js';
import { typeOfUntyped } from './untyped.js';

/** Only a server gives an object a uid or a resourceVersion. */
export function isLive(object: JsonMap): boolean {
  const { uid, resourceVersion } = mapOf(object.metadata);
  return textOf(uid) !== undefined || textOf(resourceVersion) !== undefined;
}

/** Keeps a whole object, or says what it lacks. */
export function keepObject(
  object: JsonMap,
  draft: Pick<Draft, 'source' | 'operation'> & Partial<Draft>,
  sink: RecordSink,
): void {
  const type = object.kind ? object : (typeOfUntyped(object, sink.file) ?? object);
  const [apiVersion, kind] = [textOf(type.apiVersion)?.trim(), textOf(type.kind)?.trim()];
  const metadata = mapOf(object.metadata);
  const prefix = draft.source === 'manifests' && draft.operation === 'update' && textOf(metadata.generateName);
  const name = textOf(metadata.name) ?? (prefix && prefix + String(sink.line()).padStart(5, '0'));
  if (!kind || !apiVersion) return sink.damaged(`the object has no ${kind ? 'apiVersion' : 'kind'}`);
  if (['Event', 'Event.events.k8s.io'].includes(groupKind({ apiVersion, kind }))) return sink.kubernetesEvent(object);
  if (kind === 'Table' || kind === 'PartialObjectMetadata')
    return sink.damaged(`a ${kind} holds only part of an object`);
  if (!name) return sink.damaged('the object has no metadata.name');
  const slip = draft.source === 'manifests' && slipIn(object, { apiVersion, kind });
  if (slip) sink.warn(`a server would refuse this manifest: ${slip}`);
  const misspelling = draft.source === 'snapshot' && misspeltKind({ apiVersion, kind });
  if (misspelling) sink.warn(misspelling);
  if (draft.source !== 'manifests') restoreNumbers(object, sink);
  sink.recognise(draft.source, draft.time);
  sink.keep({ ...draft, apiVersion, kind, namespace: textOf(metadata.namespace), name, form: 'object', body: object });
}

/** The server writes a number as one, so text in its place is the work of an export. */
function restoreNumbers(object: JsonMap, sink: RecordSink): void {
  sink.checkDepth(object);
  const wasExported = typeof mapOf(object.metadata).generation === 'string';
  if (!restoreTypes(object) && wasExported) sink.warn(NUMBERS_AS_TEXT);
}

/** Files that are laid out like objects, but that no cluster stores. */
function isConfiguration({ apiVersion }: JsonMap): boolean {
  return /^(audit|kustomize\.config)\.k8s\.io\//.test(apiVersion as string);
}

/** An object on its own: part of a snapshot if it came from a server, or else a manifest. */
export const readObject: Format = (object, sink) => {
  const isTyped = typeof object.kind === 'string' && typeof object.apiVersion === 'string';
  const isNamed = textOf(mapOf(object.metadata).name) !== undefined;
  if (isTyped ? !isMap(object.metadata) && !object.spec && !object.data : !isNamed) return false;
  if (object.kind === 'Status' && !isNamed) return false;
  if (isTyped && isConfiguration(object)) return false;
  if (!isTyped && object.involvedObject) {
    sink.kubernetesEvent(object);
    return true;
  }
  if (!isTyped && !(object.kind ?? object.apiVersion ?? object.spec ?? object.data ?? typeOfUntyped(object, sink.file)))
    return false;
  if (isLive(object)) keepObject(object, { source: 'snapshot', operation: 'seen' }, sink);
  else keepObject(object, { source: 'manifests', operation: 'update' }, sink);
  return true;
};

/** A `List`, a typed list such as `ServiceList`, or an audit `EventList`. */
export const readList: Format = (list, sink) => {
  const { kind, items } = list;
  const apiVersion = textOf(list.apiVersion);
  if (typeof kind !== 'string' || !kind.endsWith('List')) return false;
  if (kind !== 'List' && textOf(mapOf(list.metadata).name)) return false;
  if (!Array.isArray(items) && ((items ?? null) !== null || kind.startsWith('API'))) return false;
  const isAudit = apiVersion?.startsWith('audit.k8s.io/') ?? kind === 'EventList';
  if (listOf(items).length === 0) sink.recognise(isAudit ? 'audit' : 'snapshot');
  const type = isAudit || kind === 'List' ? undefined : { apiVersion, kind: kind.slice(0, -4) };
  for (const item of listOf(items)) sink.item(item, type);
  return true;
};
