import { accessSync, constants, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '#limits';
import { scratchFolder } from '#processes';
import { BUILD_FORMAT, type BuildInfo, type MissingHook } from '#wasm';
import { explain, failuresIn, filesOf, type Failure } from './failures.js';
import { allHooks, type Hook } from './hooks/index.js';
import {
  addReplacement,
  addStandIns,
  standardLibraryOverlay,
  writeOverlay,
  type Overlay,
  type Replacement,
} from './overlay.js';
import { listPackages, ownCodeOf, sourcesOf, type GoPackage, type Packages } from './packages.js';
import { applyHooks, concerns, runTool, type Patches } from './patcher.js';
import { Workspace } from './workspace.js';

export interface BuildOptions {
  /** The main package, as for `go build`. */
  package: string;
  out: string;
  /** Where Go runs. The current folder unless given. */
  dir?: string;
  replace?: Replacement[];
  tags?: string[];
  ldflags?: string;
  /** Told what the build is about to do. */
  onProgress?(message: string): void;
}

/** Compiles a Go operator to a module that a Guest can run, and changes nothing in its checkout. */
export async function buildOperator(options: BuildOptions): Promise<BuildInfo> {
  const folder = resolve(options.dir ?? '.');
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${folder} is not a folder.`);
  checkOutput(resolve(options.out));
  const scratch = scratchFolder('relist-build-');
  try {
    const checkout = realpathSync(folder);
    const workspace = await Workspace.open(checkout, scratch.path);
    return await new Build(options, checkout, workspace, scratch.path).run();
  } finally {
    scratch.remove();
  }
}

function checkOutput(out: string): void {
  if (!out.endsWith('.wasm')) throw new InputError(`--out must name a .wasm file, not ${out}.`);
  try {
    accessSync(dirname(out), constants.W_OK);
  } catch {
    throw new InputError(`Cannot write to ${dirname(out)}. Name a file in a folder that exists.`);
  }
  if (existsSync(out) && !statSync(out).isFile()) throw new InputError(`${out} exists and is not a file.`);
}

class Build {
  private readonly overlay: Overlay = new Map();
  private readonly overlayPath: string;
  private readonly linkedPath: string;
  private readonly flags: string[];
  private packages: Packages = new Map();
  /** Hooks that matched but did not compile, with the compiler's words. */
  private readonly refusedHooks = new Map<string, string>();

  constructor(
    private readonly options: BuildOptions,
    private readonly folder: string,
    private readonly workspace: Workspace,
    private readonly scratch: string,
  ) {
    this.overlayPath = join(scratch, 'overlay.json');
    this.linkedPath = join(scratch, 'linked.wasm');
    // With -trimpath, Go's cache knows a package by its version and content, wherever its files are.
    // An image has a time zone database, and the guest's file system has none.
    const tags = ['timetzdata', ...(options.tags ?? [])];
    this.flags = ['-trimpath', '-buildvcs=false', `-tags=${tags.join(',')}`, `-overlay=${this.overlayPath}`];
  }

  async run(): Promise<BuildInfo> {
    const { GOVERSION, GOROOT } = this.workspace.environment;
    await this.listWithReplacements();
    const main = this.mainPackage();
    // The essential hooks are in packages that os imports.
    if (!this.packages.has('os'))
      throw new InputError(`${main.ImportPath} is no operator: it does no input or output.`);
    const standIns = this.addStandInsBeneathReplacements();
    for (const [path, content] of standardLibraryOverlay(GOROOT)) this.overlay.set(path, content);
    this.options.onProgress?.(`Compiling ${main.ImportPath} with ${GOVERSION}. The first build takes a few minutes.`);
    const hooks = allHooks.filter((hook) => concerns(hook, (path) => this.packages.has(path)));
    const patches = await this.compile(hooks, main);
    const info: BuildInfo = {
      format: BUILD_FORMAT,
      package: main.ImportPath,
      goVersion: GOVERSION,
      hooks: hooks.map(({ name }) => name).filter((name) => name in patches.applied),
      missingHooks: hooks.flatMap((hook) => this.asMissing(hook, patches)),
      standIns,
      ownCode: ownCodeOf(this.packages, this.folder, (path) => this.overlay.get(path) || path),
    };
    await this.finish(info);
    return info;
  }

  /** A replacement may change what is imported, and the place of one in a dependency is known only from a list. */
  private async listWithReplacements(): Promise<void> {
    let unplaced = this.options.replace ?? [];
    const placeSome = (): boolean => {
      const before = unplaced.length;
      unplaced = unplaced.filter((given) => !addReplacement(this.overlay, given, this.folder, this.packages));
      return unplaced.length < before;
    };
    placeSome();
    do {
      await writeOverlay(this.overlayPath, this.overlay, this.workspace, this.packages);
      this.packages = await listPackages(this.workspace, this.flags, this.options.package);
    } while (placeSome());
    if (!unplaced[0]) return;
    throw new InputError(
      `--replace: ${dirname(unplaced[0].file)} is neither a folder in ${this.folder} nor a package that the operator imports.`,
    );
  }

  private mainPackage(): GoPackage {
    const named = [...this.packages.values()].filter(({ DepOnly }) => !DepOnly);
    const programs = named.filter(({ Name }) => Name === 'main');
    if (programs.length === 1 && programs[0]) return programs[0];
    const { package: pattern } = this.options;
    if (programs.length > 1) {
      const paths = programs.map(({ ImportPath }) => ImportPath);
      throw new InputError(`${pattern} matches several programs. Name one of ${paths.join(', ')}.`);
    }
    const reason = named.find(({ Error }) => Error)?.Error?.Err ?? 'it is not a main package';
    throw new InputError(`Cannot build ${pattern}: ${reason}. Name the package of the operator's main, such as ./cmd.`);
  }

  /** A package in which the user replaced a file is theirs. */
  private addStandInsBeneathReplacements(): string[] {
    const replacedFolders = new Set([...this.overlay.keys()].map((path) => dirname(path)));
    const untouched = [...this.packages].filter(([, { Dir = '' }]) => !replacedFolders.has(Dir));
    return addStandIns(this.overlay, new Map(untouched));
  }

  /** Compiles until it succeeds, each time without the hooks in the files that the compiler refused. */
  private async compile(hooks: Hook[], main: GoPackage): Promise<Patches> {
    const { go, flags } = this.workspace;
    // The host needs the names of functions, which -s would strip.
    const ldflags = `-ldflags=${this.options.ldflags ?? ''} -s=false`;
    for (;;) {
      const patches = await this.patch(hooks.filter(({ name }) => !this.refusedHooks.has(name)));
      const args = [...flags, ...this.flags, ldflags, '-o', this.linkedPath, '--', this.targetOf(main)];
      const { succeeded, stderr } = await go.attempt('build', ...args);
      if (succeeded) return patches;
      const failures = failuresIn(stderr, this.packages);
      if (failures.length === 0) throw new InputError(`\`go build\` failed in ${this.folder}:\n${stderr}`);
      const refusedBefore = this.refusedHooks.size;
      for (const failure of failures) this.refuseHooksIn(failure, hooks, patches);
      if (this.refusedHooks.size === refusedBefore) throw new InputError(explain(failures, this.packages, main));
    }
  }

  /** A list of files has no import path. */
  private targetOf({ ImportPath }: GoPackage): string {
    return ImportPath === 'command-line-arguments' ? this.options.package : ImportPath;
  }

  private async patch(hooks: Hook[]): Promise<Patches> {
    const originals = new Map<string, string>();
    const contentsOf = (importPath: string): string[] => {
      const found = this.packages.get(importPath);
      return (found ? sourcesOf(found) : []).map((path) => {
        const content = this.overlay.get(path) || path;
        originals.set(content, path);
        return content;
      });
    };
    const patches = await applyHooks(this.workspace.go, hooks, contentsOf, this.scratch);
    const overlay = new Map(this.overlay);
    for (const [content, copy] of Object.entries(patches.patched)) overlay.set(originals.get(content) ?? content, copy);
    await writeOverlay(this.overlayPath, overlay, this.workspace, this.packages);
    const essential = hooks.find(({ name, without }) => !without && name in patches.missing);
    if (!essential) return patches;
    const { GOVERSION } = this.workspace.environment;
    throw new InputError(
      `This Relist cannot build with ${GOVERSION}: ${patches.missing[essential.name]}. Choose another with GOTOOLCHAIN.`,
    );
  }

  private refuseHooksIn(failure: Failure, hooks: Hook[], { applied, patched }: Patches): void {
    const folder = this.packages.get(failure.importPath)?.Dir;
    const blamed = filesOf(failure);
    const isBlamed = (path: string): boolean =>
      dirname(path) === folder && [path, patched[path] ?? ''].some((each) => blamed.includes(basename(each)));
    for (const { name, without } of hooks) {
      const message = failure.lines[0]?.replace(/^.*?\.go:[\d:]+ /, '');
      if (without && applied[name]?.some(isBlamed)) {
        this.refusedHooks.set(name, `${failure.importPath} does not compile with it: ${message}`);
      }
    }
  }

  private asMissing({ name, without = '' }: Hook, { missing }: Patches): MissingHook[] {
    const reason = this.refusedHooks.get(name) ?? missing[name];
    return reason === undefined ? [] : [{ hook: name, reason, without }];
  }

  /** The file appears whole or not at all. */
  private async finish(info: BuildInfo): Promise<void> {
    const infoPath = join(this.scratch, 'info.json');
    const out = resolve(this.options.out);
    const draft = `${out}.${process.pid}.draft`;
    writeFileSync(infoPath, JSON.stringify(info));
    try {
      await runTool(this.workspace.go, 'finish', this.linkedPath, infoPath, draft);
      renameSync(draft, out);
    } finally {
      rmSync(draft, { force: true });
    }
  }
}
