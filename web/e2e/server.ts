import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const binary = process.env.PENSTOCK ?? resolve(import.meta.dirname, '../../bin/penstock');
export const password = 'only-for-these-tests';

/** `penstock serve` in a folder of its own, which relative paths in its flow start from. */
export class Server {
  readonly dir = mkdtempSync(join(tmpdir(), 'penstock-canvas-'));
  url = '';
  log = '';
  private process?: ChildProcess;

  async start(flow: string, ...flags: string[]) {
    this.write('flow.yaml', flow);
    const args = ['serve', 'flow.yaml', '--data', 'data', '--listen', '127.0.0.1:0', ...flags];
    const child = spawn(binary, args, {
      cwd: this.dir,
      env: { ...process.env, PENSTOCK_PASSWORD: password },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.process = child;
    this.url = await new Promise((found, failed) => {
      child.on('error', failed).on('exit', () => failed(new Error(`penstock serve ended:\n${this.log}`)));
      child.stderr.on('data', (text: Buffer) => {
        this.log += text.toString();
        const address = /url=(https?:\/\/[\d.]+:\d+)\D/.exec(this.log)?.[1];
        if (address) found(`${address}/`);
      });
    });
  }

  /** Leaves its folder, so that it can start again. */
  async kill() {
    if (this.process?.exitCode === null && this.process.kill('SIGKILL')) await once(this.process, 'exit');
    this.log = '';
  }

  async stop() {
    await this.kill();
    rmSync(this.dir, { recursive: true, force: true });
  }

  addUser(name: string, role: string, ...flags: string[]) {
    execFileSync(binary, ['users', 'add', name, '--role', role, '--data', 'data', ...flags], {
      cwd: this.dir,
      input: password,
      stdio: 'pipe',
    });
  }

  /** The file appears whole, so that a processor cannot read half of it. */
  write(path: string, content: string | Buffer) {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, 'partial'), content);
    renameSync(join(this.dir, 'partial'), join(this.dir, path));
  }

  read(path: string) {
    return existsSync(join(this.dir, path)) ? readFileSync(join(this.dir, path), 'utf8') : '';
  }

  list(path: string) {
    return existsSync(join(this.dir, path)) ? readdirSync(join(this.dir, path)).filter((name) => !name.startsWith('.')) : [];
  }
}

export const example = (path: string) => readFileSync(resolve(import.meta.dirname, '../../examples', path), 'utf8');
