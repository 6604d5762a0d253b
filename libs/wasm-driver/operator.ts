import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { KubeObject, ObjectKey, ObjectType } from '#kube';
import { checkedSettings, installSettings, readManifests, settingText, type ProgramModule } from '#programs';
import type { Outside } from '#sdk';
import { Controller, type QueueKey } from '#trial';
import { Guest, loadWasmProgram, readPodFiles, type BuildInfo } from '#wasm';

const settingsSchema = z.object({
  wasm: settingText.min(1),
  args: z.array(settingText).default([]),
  ...installSettings,
  memoryMb: z.int().min(64).max(2047).optional(),
});

/** What the clock shows while it initialises. One moment serves every log, so that this is done once. */
const INITIALISED_AT_MS = Date.UTC(2020, 0, 1);
const HOOKS_FOR_SIGHT = ['informers', 'reads', 'handlers', 'queues', 'priority-queue', 'reconciles'];

/** Whoever has its process in the guest. */
export interface Occupant {
  /** Saves that process, as the guest is about to run another. */
  vacate(): void;
}

export interface WasmModule extends ProgramModule {
  actor?: string | string[];
  outside?: Outside;
}

/** What all trials of one module share in a thread. */
export class Operator {
  /** False if a hook did not match, and so reconciles or reads would go unseen. */
  readonly seesInside: boolean;
  private readonly controllers = new Map<string, Controller>();
  private occupant: Occupant | undefined;

  private constructor(
    readonly module: WasmModule,
    readonly path: string,
    readonly namespace: string,
    readonly installed: KubeObject[],
    readonly guest: Guest,
  ) {
    this.seesInside = !this.info.missingHooks.some(({ hook }) => HOOKS_FOR_SIGHT.includes(hook));
  }

  static async load(module: WasmModule): Promise<Operator> {
    const { wasm, manifests, files, ...settings } = checkedSettings(module, settingsSchema, 'outside');
    const folder = dirname(resolve(module.path ?? 'module'));
    const path = resolve(folder, wasm);
    const installed = readManifests(manifests.map((manifest) => resolve(folder, manifest)));
    const guest = new Guest(await loadWasmProgram(path), {
      ...settings,
      // client-go makes its field manager from this.
      programName: [module.actor ?? []].flat().find((name) => !name.includes(':')),
      files: readPodFiles(files, folder),
      initialisedAtMs: INITIALISED_AT_MS,
    });
    return new Operator(module, path, settings.namespace, installed, guest);
  }

  get info(): BuildInfo {
    return this.guest.program.info;
  }

  /** One guest serves all trials in turn, since another would cost a second and its whole memory. */
  occupy(occupant: Occupant): void {
    if (this.occupant !== occupant) this.occupant?.vacate();
    this.occupant = occupant;
  }

  /** A queue whose keys name no known kind stands in for the kind itself. */
  controller(name: string, { apiVersion, kind }: ObjectType = { apiVersion: 'v1', kind: name }): Controller {
    const label = `${name} ${apiVersion} ${kind}`;
    const controller = this.controllers.get(label) ?? new Controller(name, { apiVersion, kind });
    this.controllers.set(label, controller);
    return controller;
  }

  /** Those of the process that is in the guest. */
  currentControllers(): Controller[] {
    return this.guest.controllers.map(({ name, type }) => this.controller(name, type));
  }

  key(controller: string, type: ObjectType | undefined, key: ObjectKey): QueueKey {
    return this.controller(controller, type).key(key);
  }
}
