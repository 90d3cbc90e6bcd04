import { readlinkSync, rmSync, symlinkSync } from 'node:fs';

/**
 * Runs `work` while no other process does. The lock is a link that names its holder, so a dead holder's is taken over.
 * @param {string} path
 * @param {() => void} work
 */
export function withLock(path, work) {
  for (let tries = 0; !tryLock(path); tries++) {
    // A dead holder's id may have gone to another process since.
    if (tries === 1)
      process.stderr.write(`Waiting for another pso to install its tools. If none is running, remove ${path}\n`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  }
  try {
    work();
  } finally {
    rmSync(path, { force: true });
  }
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function tryLock(path) {
  try {
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  try {
    process.kill(Number(readlinkSync(path)), 0);
  } catch (error) {
    if (codeOf(error) === 'ESRCH') rmSync(path, { force: true });
  }
  return false;
}

/**
 * @param {unknown} error
 * @returns {string | undefined}
 */
function codeOf(error) {
  return /** @type {NodeJS.ErrnoException} */ (error).code;
}
