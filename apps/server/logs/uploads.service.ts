import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { InputError } from '#limits';
import { LogsService } from './logs.service.js';
import { type AppendQuery, logNameSchema } from './schemas.js';
import { nameIn } from './store/log.repository.js';
import { SuitedReconcilers } from './suited-reconcilers.js';
import { hasBody, refuseField, type Upload, uploadOf } from './upload.js';
import type { LogView } from './views.js';
import { LogWriter, type NewLog } from './writing/log-writer.js';

const EXAMPLES = new URL('../../../../examples/logs/', import.meta.url);
const EXAMPLE_SUFFIX = '.audit.jsonl';

function checkedName(text: string): string {
  const name = logNameSchema.safeParse(text);
  if (!name.success) throw new InputError(`name: ${name.error.issues[0]?.message}`);
  return name.data;
}

function creationKeyOf(request: Request): string | undefined {
  const key = request.get('Idempotency-Key');
  if (key === undefined) return undefined;
  if (!/^[ -~]{1,255}$/.test(key))
    throw new InputError('Idempotency-Key: expected 1 to 255 characters of printable ASCII.');
  return `request ${key}`;
}

/** Checks a request, and turns it into the files and options that `LogWriter` takes. */
@Injectable()
export class UploadsService {
  constructor(
    private readonly logs: LogsService,
    private readonly writer: LogWriter,
    private readonly suited: SuitedReconcilers,
  ) {}

  async create(request: Request, query: NewLog): Promise<LogView> {
    const options = { ...query, creationKey: creationKeyOf(request) };
    if (!hasBody(request) && !options.live)
      throw new InputError('The body is empty. Send a log, as with curl --data-binary @audit.log, or add live=true.');
    const onField = (field: string, value: string): void => {
      if (field !== 'name') refuseField(field);
      const name = checkedName(value);
      options.name ??= name;
    };
    const upload = hasBody(request) ? uploadOf(request, options.name ?? 'upload', onField) : undefined;
    return this.store(options, upload);
  }

  async append(request: Request, reference: string, { name, sourceCluster }: AppendQuery): Promise<{ stored: number }> {
    const logName = nameIn(reference);
    if (logName !== undefined) checkedName(logName);
    if (!hasBody(request)) throw new InputError('The body is empty. Send the events to append.');
    return { stored: await this.writer.append(reference, uploadOf(request, name), sourceCluster) };
  }

  async examples(): Promise<string[]> {
    const files = (await readdir(EXAMPLES)).filter((file) => file.endsWith(EXAMPLE_SUFFIX));
    return files.map((file) => file.slice(0, -EXAMPLE_SUFFIX.length)).sort();
  }

  async createExample(name: string): Promise<LogView> {
    const names = await this.examples();
    if (!names.includes(name)) throw new InputError(`name: there is no such example. Choose from ${names.join(', ')}.`);
    const file = name + EXAMPLE_SUFFIX;
    const bytes = { [Symbol.asyncIterator]: () => createReadStream(new URL(file, EXAMPLES))[Symbol.asyncIterator]() };
    return this.store({ name, live: false, keepSecrets: false }, [{ name: file, bytes }]);
  }

  private async store(options: NewLog, upload?: Upload): Promise<LogView> {
    this.suited.prepare();
    return this.logs.get(await this.writer.create(options, upload));
  }
}
