import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { InputError } from '#limits';
import { GoCommand } from './go-command.js';

export interface GoModule {
  Path: string;
  Main?: boolean;
  Dir?: string;
  GoMod?: string;
}

interface GoEnvironment {
  GOVERSION: string;
  GOROOT: string;
  GOMOD: string;
  GOWORK: string;
  GOMODCACHE: string;
  GOCACHE: string;
}

interface GoWork {
  Use?: { DiskPath: string }[];
  Replace?: { Old: { Path: string; Version?: string }; New: { Path: string; Version?: string } }[];
}

const OLDEST_GO_MINOR = 21;
const TARGET = { GOOS: 'js', GOARCH: 'wasm', CGO_ENABLED: '0' };

/**
 * The user's module or workspace, as Go sees it through a private go.mod or go.work. Go may write to those, and they
 * move modules out of GOMODCACHE, where -overlay may not replace a file.
 */
export class Workspace {
  /** For every `go list` and `go build`. */
  readonly flags: string[] = [];
  private editCommand: string[] = [];

  private constructor(
    public go: GoCommand,
    readonly environment: GoEnvironment,
  ) {}

  static async open(folder: string, scratch: string): Promise<Workspace> {
    // Run in the folder, this is also where Go picks, and may download, the toolchain that go.mod asks for.
    const printed = await new GoCommand('go', folder, {}).run('env', '-json');
    const environment = JSON.parse(printed) as GoEnvironment;
    checkVersion(environment.GOVERSION);
    if (!environment.GOWORK && !environment.GOMOD.endsWith('go.mod')) {
      throw new InputError(`${folder} is not in a Go module. Name the operator's checkout with --dir.`);
    }
    if (isWithin(environment.GOMODCACHE, environment.GOROOT))
      environment.GOROOT = linkTo(environment.GOROOT, environment);
    const { GOROOT } = environment;
    const go = new GoCommand(join(GOROOT, 'bin/go'), folder, { ...TARGET, GOROOT, GOTOOLCHAIN: 'local' });
    const workspace = new Workspace(go, environment);
    const usesGoWork = environment.GOWORK !== '' && environment.GOWORK !== 'off';
    if (usesGoWork) await workspace.copyGoWork(scratch);
    else workspace.copyGoMod(scratch);
    return workspace;
  }

  isInModuleCache(path: string): boolean {
    return isWithin(this.environment.GOMODCACHE, path);
  }

  /** Makes Go read a cached module through a link, and returns the link. */
  async moveOutOfCache(modulePath: string, folder: string): Promise<string> {
    const link = linkTo(folder, this.environment);
    await this.go.run(...this.editCommand.toSpliced(2, 0, `-replace=${modulePath}=${link}`));
    return link;
  }

  private copyGoMod(scratch: string): void {
    const copy = join(scratch, 'go.mod');
    copyFileSync(this.environment.GOMOD, copy);
    copyIfPresent(join(dirname(this.environment.GOMOD), 'go.sum'), join(scratch, 'go.sum'));
    this.flags.push(`-modfile=${copy}`);
    this.editCommand = ['mod', 'edit', copy];
  }

  private async copyGoWork(scratch: string): Promise<void> {
    const original = this.environment.GOWORK;
    const folder = dirname(original);
    // Go looks for vendored modules beside go.work. With them it writes nothing, and nothing has to be moved.
    if (existsSync(join(folder, 'vendor/modules.txt'))) return;
    const copy = join(scratch, 'go.work');
    copyFileSync(original, copy);
    copyIfPresent(`${original}.sum`, `${copy}.sum`);
    const { Use, Replace } = JSON.parse(await this.go.run('work', 'edit', '-json', original)) as GoWork;
    const edits = (Use ?? []).flatMap(({ DiskPath }) => [`-dropuse=${DiskPath}`, `-use=${resolve(folder, DiskPath)}`]);
    for (const { Old, New } of Replace ?? []) {
      const old = Old.Version ? `${Old.Path}@${Old.Version}` : Old.Path;
      if (!New.Version) edits.push(`-replace=${old}=${resolve(folder, New.Path)}`);
    }
    await this.go.run('work', 'edit', '-fmt', ...edits, copy);
    this.go = this.go.with({ GOWORK: copy });
    this.editCommand = ['work', 'edit', copy];
  }
}

function checkVersion(version = 'a Go from before 1.16'): void {
  const minor = Number(/go1\.(\d+)/.exec(version)?.[1] ?? 0);
  if (minor >= OLDEST_GO_MINOR) return;
  throw new InputError(
    `This is ${version}, and \`relist build\` needs Go 1.${OLDEST_GO_MINOR} or later. A newer Go builds older modules too.`,
  );
}

/** The link's path is the same in every build, because it ends up in the binary. */
function linkTo(folder: string, { GOCACHE }: GoEnvironment): string {
  const link = join(GOCACHE, 'relist', createHash('sha256').update(folder).digest('hex').slice(0, 16));
  mkdirSync(dirname(link), { recursive: true });
  try {
    symlinkSync(folder, link, 'junction');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  return link;
}

function copyIfPresent(from: string, to: string): void {
  if (existsSync(from)) copyFileSync(from, to);
}

export function isWithin(folder: string, path: string): boolean {
  const inside = relative(folder, path);
  return inside.split(sep)[0] !== '..' && !isAbsolute(inside);
}
