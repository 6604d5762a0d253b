import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Guest, loadWasmProgram } from '#wasm';
import { relist, root, scratchFolder } from '../../support/cli.js';
import { BUILD_MS, START_MS, World } from './support.js';

const scratch = scratchFolder();
const out = join(scratch, 'out.wasm');
afterAll(() => rmSync(scratch, { recursive: true }));

const goMod = (name: string, rest = '') => `module ${name}\n\ngo 1.21\n${rest}`;
const mainThatPrints = (expression: string, imported = '') =>
  `package main\n\nimport ("fmt"; ${imported})\n\nfunc main() { fmt.Print(${expression}) }\n`;

function checkout(files: Record<string, string>) {
  const folder = join(scratch, `checkout ${readdirSync(scratch).length}`);
  for (const [name, text] of Object.entries({ 'go.mod': goMod('example.com/app'), ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

function contentsOf(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => [parentPath, name, readFileSync(join(parentPath, name), 'utf8')]);
}

const build = (folder: string, flags: string[] = [], env = {}) =>
  relist(['build', '.', '--dir', folder, '--out', out, ...flags], { env, cwd: folder });

async function outputOfBuilt() {
  const guest = new Guest(await loadWasmProgram(out), { initialisedAtMs: START_MS });
  await new World(guest).start();
  return guest.output;
}

test(
  'tags, linker flags and replaced files reach the program, with a toolchain in GOMODCACHE, and the checkout stays as it is',
  async () => {
    const folder = checkout({
      'main.go': mainThatPrints('version, edition, part.Name', '"example.com/app/part"') + 'var version = "unset"\n',
      'edition.go': '//go:build paid\n\npackage main\n\nconst edition = " paid "\n',
      'part/part.go': 'package part\n\nconst Name = "original"\n',
      'part/broken.go': 'package part\n\nvar _ = missing\n',
      'mine.txt': 'package part\n\nconst Name = "replaced"\n',
    });
    const GOMODCACHE = join(scratch, 'modules');
    const GOROOT = join(GOMODCACHE, 'toolchain');
    mkdirSync(GOMODCACHE);
    symlinkSync(execFileSync('go', ['env', 'GOROOT'], { encoding: 'utf8' }).trim(), GOROOT);
    const before = contentsOf(folder);
    const replacements = ['--replace', 'part/part.go=mine.txt', '--replace', 'example.com/app/part/broken.go='];
    const flags = ['--tags', 'paid', '--ldflags', '-s -w -X main.version=v7', ...replacements];

    expect(await build(folder, flags, { GOMODCACHE, GOROOT })).toMatchObject({ code: 0 });
    expect(await outputOfBuilt()).toBe('v7 paid replaced');
    expect(contentsOf(folder)).toEqual(before);
  },
  BUILD_MS,
);

test('vendored libraries get their stand-ins and hooks, and a hook that does not fit is left out and named', async () => {
  const imports =
    '"github.com/moby/term"; _ "k8s.io/client-go/rest"; _ "k8s.io/client-go/util/workqueue"; "k8s.io/klog"';
  const modules = ['github.com/moby/term', 'k8s.io/client-go', 'k8s.io/klog'];
  const folder = checkout({
    'go.mod': goMod(
      'example.com/app',
      modules.map((path) => `require ${path} v0.1.0\nreplace ${path} => ./${path}\n`).join(''),
    ),
    'main.go': mainThatPrints('term.IsTerminal(0), klog.Interval.Hours() > 1', imports),
    ...Object.fromEntries(modules.map((path) => [`${path}/go.mod`, goMod(path)])),
    'github.com/moby/term/term_linux.go': 'package term\n\nfunc IsTerminal(uintptr) bool { return true }\n',
    'k8s.io/client-go/util/workqueue/queue.go': 'package workqueue\n',
    'k8s.io/client-go/rest/request.go': 'package rest\n\ntype Request int\n\nfunc (r *Request) tryThrottle() {}\n',
    'k8s.io/klog/klog.go':
      'package klog\n\nimport "time"\n\nconst flushInterval = time.Second\nconst Interval = flushInterval\n',
  });
  execFileSync('go', ['mod', 'vendor'], { cwd: folder });
  for (const owner of ['github.com', 'k8s.io']) rmSync(join(folder, owner), { recursive: true });
  const { stdout, stderr } = await build(folder);

  expect(stdout).toContain('Stand-ins replace github.com/moby/term.');
  expect(stderr).toContain('the hook queues was left out, since k8s.io/client-go/util/workqueue has no function');
  expect(await outputOfBuilt()).toBe('false true');
  expect((await loadWasmProgram(out)).info.missingHooks).toContainEqual({
    hook: 'request-throttle',
    reason: expect.stringContaining('k8s.io/client-go/rest does not compile with it: too many return values'),
    without: expect.stringContaining('rate limit'),
  });
});

test('a file can be added to a dependency that is in GOMODCACHE by a replace directive', async () => {
  const folder = checkout({
    'go.mod': goMod(
      'example.com/app',
      'require github.com/google/uuid v1.0.0\nreplace github.com/google/uuid => github.com/google/uuid v1.6.0\n',
    ),
    'go.sum': readFileSync(join(root, 'examples/go-operator/go.sum'), 'utf8'),
    'main.go': mainThatPrints('uuid.Added', '"github.com/google/uuid"'),
    'mine.txt': 'package uuid\n\nvar Added = Max.String()[:4]\n',
  });
  const before = contentsOf(folder);

  expect(await build(folder, ['--replace', 'github.com/google/uuid/added.go=mine.txt'])).toMatchObject({ code: 0 });
  expect(await outputOfBuilt()).toBe('ffff');
  expect(contentsOf(folder)).toEqual(before);
});

test('a package that does not compile is named, with who imports it and what to do', async () => {
  const folder = checkout({
    'main.go': mainThatPrints('disk.Free()', '"example.com/app/disk"'),
    'disk/disk.go': 'package disk\n\nfunc Free() int { return statfs() }\n',
    'disk/disk_linux.go': 'package disk\n\nfunc statfs() int { return 1 }\n',
  });
  const { code, stderr } = await build(folder);

  expect(code).toBe(2);
  expect(stderr).toContain('example.com/app/disk does not compile for js/wasm:\n    disk.go:3:26: undefined: statfs');
  expect(stderr).toContain('Imported by: example.com/app\n  statfs is in example.com/app/disk/disk_linux.go');
  expect(stderr).toContain('--replace example.com/app/disk/disk.go=');
});

test('a package with no file for this target is named too', async () => {
  const folder = checkout({
    'main.go': mainThatPrints('1', '_ "example.com/app/disk"'),
    'disk/d_linux.go': 'package disk\n',
  });
  expect((await build(folder)).stderr).toContain('--replace example.com/app/disk/stand_in.go=');
});

test.each([
  [{ 'lib.go': 'package lib\n' }, [], 'it is not a main package'],
  [{ 'main.go': 'package main\n\nfunc main() {}\n' }, [], 'is no operator'],
  [{}, ['--out', 'operator'], '--out must name a .wasm file'],
  [{}, ['--dir', scratch], 'is not in a Go module'],
  [{}, ['--replace', 'main.go'], '--replace takes FILE=WITH'],
  [{}, ['--replace', 'main.go=absent.go'], 'absent.go is not a file'],
  [{}, ['--replace', 'nowhere/x.go=go.mod'], 'nowhere is neither a folder'],
])('bad input is refused with its cause: %j %j', async (files, flags, message) => {
  expect(await build(checkout(files), flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('without Go, it says so', async () => {
  expect((await build(checkout({}), [], { PATH: scratch })).stderr).toContain('Go is not on PATH');
});

test.each([
  ['\0asm\x01\0\0\0', 'was not built by Relist'],
  ['#!/bin/sh', 'is not a whole WebAssembly module'],
])('a file that `relist build` did not write is refused', async (content, message) => {
  writeFileSync(out, content);
  await expect(loadWasmProgram(out)).rejects.toThrow(message);
});
