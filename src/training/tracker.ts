import type { StepRecord } from '../output/records.ts';
import { rewardHistory } from '../output/reward-history.ts';
import type { Notice, Progress } from '../plan/protocol.ts';
import { log } from '../system/log.ts';
import { mean } from '../system/mean.ts';

const PACE_STEPS = 20;

/** The progress that the launcher reads. */
export class Tracker {
  #now: Omit<Progress, 'rewardHistory' | 'notices'> = { activity: 'Starting', step: 0, totalSteps: 0 };
  #history: readonly StepRecord[] = [];
  readonly #notices = new Map<string, Notice>();

  set(change: Partial<Progress>): void {
    this.#now = { ...this.#now, ...change };
  }

  /** Takes the figures of the newest step of `history`. */
  stepped(history: readonly StepRecord[]): void {
    this.#history = history;
    const last = history.at(-1);
    if (!last) return;
    const pace = mean(history.slice(-PACE_STEPS).map(({ seconds }) => seconds));
    const { step, reward, accuracy, loss } = last;
    this.set({ step, reward, accuracy, loss, secondsLeft: Math.round(pace * (this.#now.totalSteps - step)) });
  }

  /** The first notice of each reason is kept. */
  notify(notices: Notice[]): void {
    for (const notice of notices) {
      if (this.#notices.has(notice.reason)) continue;
      this.#notices.set(notice.reason, notice);
      log.warn({ reason: notice.reason }, notice.message);
    }
  }

  retract(reasons: string[]): void {
    for (const reason of reasons) this.#notices.delete(reason);
  }

  get progress(): Progress {
    return { ...this.#now, rewardHistory: rewardHistory(this.#history), notices: [...this.#notices.values()] };
  }
}
