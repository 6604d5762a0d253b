import { hash } from 'node:crypto';
import { isMap, type JsonMap } from '#kube';
import { listOf, mapOf, textOf } from './formats/format.js';
import { withoutCore } from './formats/request-path.js';
import type { Draft, LogRecord, RecordHead } from './record.js';
import { foldStringData, hashesIn, type SecretHasher } from './secrets.js';
import { mentionsSecret, spellsSecret, withoutSecretValues } from './secrets-in-text.js';
import { canonicalTime } from './time.js';

const MAX_MESSAGE_LENGTH = 2000;

export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

/**
 * Turns a draft into what is stored. A record with no identity of its own is keyed by all that came before it in its
 * file, through `previousKey`, so that a manifest which returns to an earlier state is not taken for a repeat.
 */
export function seal(
  draft: Draft,
  place: { file: string; line: number; previousKey: string },
  hasher?: SecretHasher,
): LogRecord {
  const { body, refusedBody, requestId, ...known } = draft;
  const head: RecordHead = { key: '', file: place.file, line: place.line, ...known };
  head.apiVersion = withoutCore(head.apiVersion);
  const isSecret = head.apiVersion === 'v1' && (head.kind === 'Secret' || head.plural === 'secrets');
  if (head.refusal) {
    const { message } = head.refusal;
    const shown = message.slice(0, MAX_MESSAGE_LENGTH);
    const mayQuote = hasher && (isSecret || spellsSecret(message) || hasher.embedsSecret(refusedBody));
    head.refusal = { ...head.refusal, message: mayQuote ? withoutSecretValues(shown) : shown };
  }
  let json: string | undefined;
  if (body !== undefined) {
    // A mistyped kind or apiVersion must not let a Secret through.
    const holdsValues = isSecret || (/^secrets?$/i.test(head.kind ?? '') && !/\w\.\w/.test(head.apiVersion));
    if (hasher && holdsValues) hasher.hideSecret(body);
    else if (isSecret && isMap(body)) foldStringData(body);
    if (head.form !== 'patch') describeObject(head, body as JsonMap);
    json = JSON.stringify(body);
    const mayEmbed = hasher && !holdsValues && mentionsSecret(json);
    if (mayEmbed) json = JSON.stringify(hasher.hideEmbedded(body));
    if (hasher && (holdsValues || mayEmbed)) head.secrets = hashesIn(json);
    head.digest = digestOf(json);
  }
  const { source, operation, apiVersion, namespace, name } = head;
  const identity = requestId
    ? [requestId, head.time?.slice(0, 19), head.resourceVersion, head.refusal?.code]
    : [head.digest, isFromServer(head) ? '' : place.previousKey, source === 'watch' ? '' : head.time];
  head.key = digestOf(
    [source, operation, apiVersion, head.plural ?? head.kind, namespace, name, ...identity].join('\n'),
  );
  return { head, body: json };
}

/** People invent uids such as `u1`, and then seldom keep resourceVersions in step. */
export function isFromServer({ uid, resourceVersion }: RecordHead): boolean {
  return uid?.length === 36 && resourceVersion !== undefined;
}

function describeObject(head: RecordHead, object: JsonMap): void {
  const metadata = object.metadata as JsonMap;
  head.uid = textOf(metadata.uid) ?? head.uid;
  // A request holds the version that it replaces.
  if (head.form !== 'request') head.resourceVersion = textOf(metadata.resourceVersion);
  head.createdAt = canonicalTime(metadata.creationTimestamp);
  head.deletedAt = canonicalTime(metadata.deletionTimestamp) ?? textOf(metadata.deletionTimestamp);
  const own = head.kind === 'Namespace' ? listOf(mapOf(object.spec).finalizers) : [];
  head.finalizers = listOf(metadata.finalizers).length + own.length > 0;
  if (metadata.managedFields) head.managed = true;
  if (metadata.managedFields && head.source === 'watch') head.lastWrite = lastWriteOf(metadata);
  if (Number(metadata.deletionGracePeriodSeconds) > 0) head.graceful = true;
  if (head.kind === 'CustomResourceDefinition') head.defines = definitionOf(mapOf(object.spec));
}

function lastWriteOf(metadata: JsonMap): RecordHead['lastWrite'] {
  const writes = listOf(metadata.managedFields)
    .map(mapOf)
    .map((entry) => ({ manager: textOf(entry.manager), time: canonicalTime(entry.time) }));
  const time = writes
    .map((write) => write.time)
    .sort()
    .findLast(Boolean);
  if (!time) return undefined;
  return { time, managers: writes.flatMap((write) => (write.time === time && write.manager) || []) };
}

function definitionOf(spec: JsonMap): RecordHead['defines'] {
  const [group, kind, plural] = [spec.group, mapOf(spec.names).kind, mapOf(spec.names).plural].map(textOf);
  const replicasPath = listOf(spec.versions)
    .map((version) => textOf(mapOf(mapOf(mapOf(version).subresources).scale).specReplicasPath))
    .find(Boolean);
  const shortNames = listOf(mapOf(spec.names).shortNames).flatMap((name) => textOf(name) ?? []);
  return group && kind && plural
    ? { group, kind, plural, shortNames, namespaced: spec.scope !== 'Cluster', replicasPath }
    : undefined;
}
