import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { InputError } from '#limits';

export interface GoResult {
  succeeded: boolean;
  stdout: string;
  stderr: string;
}

/** The go command, with the folder and the variables that it runs with. */
export class GoCommand {
  constructor(
    private readonly executable: string,
    private readonly folder: string,
    private readonly variables: Record<string, string>,
  ) {}

  with(variables: Record<string, string>, folder = this.folder): GoCommand {
    return new GoCommand(this.executable, folder, { ...this.variables, ...variables });
  }

  async attempt(...args: string[]): Promise<GoResult> {
    const child = spawn(this.executable, args, {
      cwd: this.folder,
      env: { ...process.env, PWD: this.folder, ...this.variables },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    try {
      const [[code], stdout, stderr] = await Promise.all([
        once(child, 'close'),
        text(child.stdout),
        text(child.stderr),
      ]);
      return { succeeded: code === 0, stdout, stderr: stderr.replace(/^go: downloading .*\n/gm, '').trim() };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      throw new InputError('Go is not on PATH. Install it from https://go.dev/dl.');
    }
  }

  /** Returns what it prints. A failure is for the user to mend, and Go's own words say how. */
  async run(...args: string[]): Promise<string> {
    const { succeeded, stdout, stderr } = await this.attempt(...args);
    if (!succeeded) throw new InputError(`\`go ${args[0]}\` failed in ${this.folder}:\n${stderr}`);
    return stdout;
  }
}
