// Runs on Node 20 before any dependency is installed, so it is plain JavaScript on the standard library.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withLock } from './lock.js';

const here = fileURLToPath(new URL('.', import.meta.url));

export class ToolchainError extends Error {}

/** @returns {string} The folder that holds provisioned environments. */
export function cacheFolder() {
  return process.env.PSO_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'pso-operator');
}

/**
 * Installs the packages of `toolchain/<list>.txt` (conda-forge) and `<list>.pip.txt` (PyPI), once.
 * @param {...string} lists
 * @returns {string} The environment's `bin` folder.
 */
export function provision(...lists) {
  const conda = lists.flatMap((list) => packagesIn(`${list}.txt`));
  const pip = lists.flatMap((list) => packagesIn(`${list}.pip.txt`));
  const digest = createHash('sha256')
    .update([...conda, ...pip].join('\n'))
    .digest('hex')
    .slice(0, 8);
  const prefix = join(cacheFolder(), `${lists.join('+')}-${digest}`);
  const ready = join(prefix, '.ready');
  if (!existsSync(ready)) {
    mkdirSync(cacheFolder(), { recursive: true });
    withLock(join(cacheFolder(), 'lock'), () => {
      if (existsSync(ready)) return;
      process.stderr.write(`Installing ${lists.join(' and ')} into ${prefix} (once)\n`);
      rmSync(prefix, { recursive: true, force: true });
      create(prefix, conda);
      if (pip.length > 0) run(join(prefix, 'bin', 'python'), ['-m', 'pip', 'install', '--quiet', ...pip]);
      writeFileSync(ready, '');
    });
  }
  return join(prefix, 'bin');
}

/**
 * @param {string} file
 * @returns {string[]}
 */
function packagesIn(file) {
  const path = join(here, file);
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
}

/**
 * @param {string} prefix
 * @param {string[]} packages
 */
function create(prefix, packages) {
  const installer = ['micromamba', 'conda'].find((command) => spawnSync(command, ['--version']).status === 0);
  const downloads = join(cacheFolder(), 'packages');
  if (installer) {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    run(installer, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...packages], {
      CONDA_PKGS_DIRS: downloads,
    });
    return;
  }
  const rattler = join(cacheFolder(), 'rattler');
  run(pythonWithPip(), [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--upgrade',
    '--target',
    rattler,
    ...packagesIn('rattler.pip.txt'),
  ]);
  run('python3', [join(here, 'create_environment.py'), prefix, downloads, ...packages], { PYTHONPATH: rattler });
}

/** @returns {string} python3 or, where that was installed without pip, a virtual environment's. */
function pythonWithPip() {
  if (spawnSync('python3', ['-m', 'pip', '--version']).status === 0) return 'python3';
  const venv = join(cacheFolder(), 'venv');
  run('python3', ['-m', 'venv', venv]);
  return join(venv, 'bin', 'python');
}

/**
 * @param {string} command
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
function run(command, args, env) {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2], env: { ...process.env, ...env } });
  if (status === 0) return;
  throw new ToolchainError(
    `Could not install the toolchain: ${command} ${error ? `did not start (${error.message})` : 'failed, see above'}. ` +
      'It needs access to conda-forge and PyPI, and one of micromamba, conda or Python 3 with pip or venv.',
  );
}
