import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { Failure } from '../system/errors.ts';

/** With pauses that double from a second, these outlast an API server's restart or a dropped VPN of two minutes. */
const RETRIES = 7;

/** What `read` finds, now and after every pause. Only the first reading fails at once, as that is the user's own slip. */
export async function* poll<Found>(read: () => Promise<Found>, pauseMs: number): AsyncGenerator<Found, never> {
  yield await read();
  for (;;) {
    await sleep(pauseMs);
    yield await pRetry(read, {
      retries: RETRIES,
      shouldRetry: ({ error }) => error instanceof Failure && error.reason === 'KubectlFailed',
    });
  }
}
