import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { Injectable } from '@nestjs/common';
import { InputError } from '#limits';
import { listReconcilers, loadReconciler, type ReconcilerListing, type ReconcilerModule } from '#replay';
import { ServerConfig } from '../config.js';
import type { ReconcilerView } from './views.js';

/** A burst of requests shares one reading of the folder. */
const LISTING_LIFE_MS = 1000;

export function splitReference(reference: string): { name: string; version?: string } {
  const at = reference.indexOf('@');
  return at < 0 ? { name: reference } : { name: reference.slice(0, at), version: reference.slice(at + 1) };
}

function pinAmong(known: ReconcilerView[], reference: string): string | undefined {
  const { name, version } = splitReference(reference);
  const found = known.find((each) => each.name === name);
  if (!found) return undefined;
  // Its replay fails with the reason, where a schedule's owner will hear of it.
  if (found.error !== undefined) return reference;
  const chosen = version ?? found.versions.at(-1);
  return chosen !== undefined && found.versions.includes(chosen) ? `${name}@${chosen}` : undefined;
}

/** The built-in modules, and those in the configured folder. A request can only name one, never point at a file. */
@Injectable()
export class ReconcilersService {
  private readonly folder?: string;
  private listing?: { items: Promise<ReconcilerListing[]>; staleAtMs: number };

  constructor(config: ServerConfig) {
    this.folder = config.reconcilersFolder || undefined;
    if (this.folder && !statSync(this.folder, { throwIfNoEntry: false })?.isDirectory())
      throw new InputError(`--reconcilers (RELIST_RECONCILERS) must be a folder, and ${this.folder} is not one.`);
  }

  async list(): Promise<ReconcilerView[]> {
    return (await this.readFolder()).map(({ name, versions, builtIn, description, kinds, error }) => ({
      name,
      versions,
      builtIn,
      description,
      kinds,
      error,
    }));
  }

  /** How the command line names it: a built-in one by its name, and another by its file within the folder. */
  async commandLineName(name: string): Promise<string | undefined> {
    const named = (all?: ReconcilerListing[]): ReconcilerListing | undefined => all?.find((each) => each.name === name);
    const found = named(await this.listing?.items.catch(() => [])) ?? named(await this.readFolder());
    return found?.path ? `./${relative(this.folder!, found.path)}` : found?.name;
  }

  /** `NAME` or `NAME@VERSION` as `NAME@VERSION`, so that a run keeps its meaning if the module gains a version. */
  async pin(reference: string, field = 'reconciler'): Promise<string> {
    const recent = this.listing && Date.now() < this.listing.staleAtMs ? await this.listing.items : [];
    const hasVersion = splitReference(reference).version !== undefined;
    const pinned = hasVersion ? pinAmong(recent, reference) : undefined;
    if (pinned) return pinned;
    const known = await this.list();
    return pinAmong(known, reference) ?? this.refuse(known, reference, field);
  }

  load(reference: string): Promise<ReconcilerModule> {
    return loadReconciler(reference, { folder: this.folder, allowPaths: false });
  }

  private readFolder(): Promise<ReconcilerListing[]> {
    const items = listReconcilers({ folder: this.folder });
    const listing = (this.listing = { items, staleAtMs: Infinity });
    return items.finally(() => (listing.staleAtMs = Date.now() + LISTING_LIFE_MS));
  }

  private refuse(known: ReconcilerView[], reference: string, field: string): never {
    const { name, version } = splitReference(reference);
    const versions = known.find((each) => each.name === name)?.versions;
    if (versions)
      throw new InputError(`${field}: ${name} has no version "${version}". Its versions are ${versions.join(', ')}.`);
    const names = known.map((each) => (each.error ? `${each.name} (cannot be loaded)` : each.name)).join(', ');
    throw new InputError(
      `${field}: there is no reconciler named ${JSON.stringify(name)}. This server has ${names}. ` +
        "To add one, put its module in the server's --reconcilers folder; a request cannot give a path.",
    );
  }
}
