import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { Injectable } from '@nestjs/common';
import { InputError } from '#limits';
import { listReconcilers, loadReconciler, type ReconcilerListing, type ReconcilerModule } from '#replay';
import { ServerConfig } from '../config.js';
import { badField } from '../http/problem.js';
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

function whyUnknown(known: ReconcilerView[], reference: string): string {
  const { name, version } = splitReference(reference);
  const versions = known.find((each) => each.name === name)?.versions;
  if (versions) return `${name} has no version "${version}". Its versions are ${versions.join(', ')}.`;
  const names = known.map((each) => (each.error ? `${each.name} (cannot be loaded)` : each.name)).join(', ');
  return (
    `there is no reconciler named ${JSON.stringify(name)}. This server has ${names}. ` +
    "To add one, put its module in the server's --reconcilers folder; a request cannot give a path."
  );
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

  /** From a recent reading of the folder. The command line names a built-in one by its name, and another by its file. */
  async named(name: string): Promise<{ versions: string[]; commandLineName: string } | undefined> {
    const found = (await this.recent()).find((each) => each.name === name);
    if (!found) return undefined;
    return { versions: found.versions, commandLineName: found.path ? `./${relative(this.folder!, found.path)}` : name };
  }

  /** Why a run of it would fail, by a recent reading of the folder. */
  async faultOf(reference: string): Promise<string | undefined> {
    const known = await this.recent();
    const { name } = splitReference(reference);
    const error = known.find((each) => each.name === name)?.error;
    if (error !== undefined) return `${name} cannot be loaded: ${error}`;
    return pinAmong(known, reference) ? undefined : whyUnknown(known, reference);
  }

  /** `NAME` or `NAME@VERSION` as `NAME@VERSION`, so that a run keeps its meaning if the module gains a version. */
  async pin(reference: string, field = 'reconciler'): Promise<string> {
    const recent = this.listing && Date.now() < this.listing.staleAtMs ? await this.listing.items : [];
    const hasVersion = splitReference(reference).version !== undefined;
    const pinned = hasVersion ? pinAmong(recent, reference) : undefined;
    if (pinned) return pinned;
    const known = await this.list();
    const fresh = pinAmong(known, reference);
    if (!fresh) throw badField(field, whyUnknown(known, reference));
    return fresh;
  }

  load(reference: string): Promise<ReconcilerModule> {
    return loadReconciler(reference, { folder: this.folder, allowPaths: false });
  }

  private readFolder(): Promise<ReconcilerListing[]> {
    const items = listReconcilers({ folder: this.folder });
    const listing = (this.listing = { items, staleAtMs: Infinity });
    return items.finally(() => (listing.staleAtMs = Date.now() + LISTING_LIFE_MS));
  }

  private recent(): Promise<ReconcilerListing[]> {
    return this.listing && Date.now() < this.listing.staleAtMs ? this.listing.items : this.readFolder();
  }
}
