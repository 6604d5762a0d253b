import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { InputError } from '#limits';
import { ServerConfig } from '../config.js';

function parseUrl(variable: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password)
    throw new InputError(`${variable} takes only http:// and https:// URLs, without a user name or password.`);
  return url;
}

@Injectable()
export class WebhookSettings {
  /** By the hash that a delivery stores. */
  readonly receivers = new Map<string, URL>();
  readonly secret?: string;
  readonly tellsAll: boolean;
  /** Where people reach the pages, for links. */
  readonly publicUrl?: string;

  constructor(config: ServerConfig) {
    for (const text of (config.variable('RELIST_WEBHOOK_URLS') ?? '').split(/[\s,]+/).filter(Boolean)) {
      const url = parseUrl('RELIST_WEBHOOK_URLS', text);
      this.receivers.set(createHash('sha256').update(url.href).digest('hex'), url);
    }
    this.secret = config.variable('RELIST_WEBHOOK_SECRET');
    const level = config.variable('RELIST_WEBHOOK_NOTIFY') ?? 'errors';
    if (level !== 'errors' && level !== 'all')
      throw new InputError(`RELIST_WEBHOOK_NOTIFY must be "errors" or "all", not "${level}".`);
    this.tellsAll = level === 'all';
    const publicUrl = config.variable('RELIST_PUBLIC_URL');
    this.publicUrl = publicUrl && parseUrl('RELIST_PUBLIC_URL', publicUrl).href.replace(/\/$/, '');
  }
}
