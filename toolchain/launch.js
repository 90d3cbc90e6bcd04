import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder, provision } from './provision.js';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** npm leaves the lock file out of a package, and installs a package's dependencies itself. */
export const isCheckout = existsSync(join(root, 'package-lock.json'));

/**
 * Runs Node 24 with `args` and ends as it ends.
 * @param {string[]} args
 */
export function launch(args) {
  try {
    const bin = provision('node');
    const env = {
      NODE_COMPILE_CACHE: join(cacheFolder(), 'compiled'),
      ...process.env,
      PATH: [bin, join(root, 'node_modules', '.bin'), process.env.PATH].join(delimiter),
    };
    if (isCheckout && !existsSync(join(root, 'node_modules', '.package-lock.json'))) installDependencies(env);
    // Where Node can, it gives way to the pinned one. Node 20 has to stay, and pass signals on.
    process.execve?.(join(bin, 'node'), [join(bin, 'node'), ...args], env);
    const child = spawn(join(bin, 'node'), args, { stdio: 'inherit', env });
    for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
      process.on(signal, () => child.kill(signal));
    }
    child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
  } catch (error) {
    process.stderr.write(`pso: ${/** @type {Error} */ (error).message}\n`);
    process.exitCode = 1;
  }
}

/** @param {NodeJS.ProcessEnv} env */
function installDependencies(env) {
  process.stderr.write(`Installing the dependencies of ${root} (once)\n`);
  const { status } = spawnSync('npm', ['ci', '--ignore-scripts'], { cwd: root, env, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error('npm ci failed, see above.');
}
