import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { explainFileError, printable, printableJson } from '#events';
import { InputError } from '#limits';
import { callService, serviceUrlOf, Unavailable } from '../service-client.js';
import { formOf, type Part, partsOf } from './parts.js';

export interface UploadFlags {
  server: string;
  name?: string;
  append?: boolean;
  idempotencyKey?: string;
  keepSecrets?: boolean;
  sourceCluster?: string;
  json?: boolean;
}

type Answer = { id: string; name: string; events: number; warnings: string[] } | { stored: number };

/** The service orders a log before it answers, which takes a while for a large one. */
const PATIENCE_MS = 15 * 60_000;
const PAUSES_MS = [500, 2000, 5000];

export async function upload(paths: string[], flags: UploadFlags): Promise<void> {
  const url = urlOf(flags);
  let answer: Answer;
  try {
    const parts = await partsOf(paths);
    answer = await send(url, parts, flags.append ? undefined : (flags.idempotencyKey ?? (await keyOf(url, parts))));
  } catch (error) {
    throw explainFileError(error, paths.join(', '));
  }
  if (flags.json) return console.log(printableJson(answer));
  if ('stored' in answer) return console.log(answer.stored);
  for (const warning of answer.warnings) console.error(`warning: ${printable(warning)}`);
  console.error(
    `The log "${printable(answer.name)}" has ${answer.events} events: ${new URL(`../../logs/${answer.id}`, url)}`,
  );
  console.log(printable(answer.id));
}

function urlOf({ server, name, append, idempotencyKey, keepSecrets, sourceCluster }: UploadFlags): URL {
  const url = serviceUrlOf(server);
  if (!url)
    throw new InputError('--server takes a URL such as http://127.0.0.1:3000. A token goes in RELIST_APPEND_TOKEN.');
  if (append && !name) throw new InputError('--append needs --name, to say which log.');
  if (append && keepSecrets) throw new InputError('--keep-secrets is set when a log is created, not by --append.');
  if (idempotencyKey !== undefined && !/^[ -~]+$/.test(idempotencyKey))
    throw new InputError('--idempotency-key takes printable ASCII.');
  const root = url.pathname.replace(/(\/api\/v1)?\/*$/, '');
  url.pathname = `${root}/api/v1/logs${append ? `/name:${encodeURIComponent(name!)}/events` : ''}`;
  url.search = '';
  if (name !== undefined && !append) url.searchParams.set('name', name);
  if (keepSecrets) url.searchParams.set('keepSecrets', 'true');
  if (sourceCluster !== undefined) url.searchParams.set('sourceCluster', sourceCluster);
  return url;
}

/** Of the options and the files, so that a job that runs twice, or loses an answer, stores one log. */
async function keyOf(url: URL, parts: Part[]): Promise<string | undefined> {
  if (!parts.every(({ isRepeatable }) => isRepeatable)) return undefined;
  const hash = createHash('sha256').update(url.search);
  for await (const piece of formOf(parts, 'part')) hash.update(piece);
  return hash.digest('hex');
}

async function send(url: URL, parts: Part[], idempotencyKey: string | undefined): Promise<Answer> {
  const boundary = randomUUID();
  const headers = {
    'content-type': `multipart/form-data; boundary=${boundary}`,
    ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
  };
  const pausesMs = parts.every(({ isRepeatable }) => isRepeatable) ? [...PAUSES_MS] : [];
  for (;;) {
    try {
      return await callService(url.href, { body: formOf(parts, boundary), headers, patienceMs: PATIENCE_MS });
    } catch (error) {
      const pauseMs = pausesMs.shift();
      if (!(error instanceof Unavailable) || pauseMs === undefined) throw error;
      console.error(`${error.message} Retrying.`);
      await sleep(pauseMs);
    }
  }
}
