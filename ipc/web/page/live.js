// Keeps one live stream open for what is on show, and none while the page is out of sight.

import { Refusal, post, readMessages } from "./api.js";

const RETRY_MS = 1000;

// The server sends a status each second.
const SILENCE_MS = 4000;

export class Live {
  /**
   * @param {(message: Message) => void} onMessage
   * @param {(refusal: Refusal | null) => void} onBreak Null if the page only went out of sight.
   */
  constructor(onMessage, onBreak) {
    this.onMessage = onMessage;
    this.onBreak = onBreak;
    /** @type {Wish} */
    this.wish = { pipelines: [], width: 1, fps: 1 };
    this.stream = new AbortController();
    this.timer = 0;
    this.isSignedOut = false;
    document.addEventListener("visibilitychange", () => this.restart());
  }

  /** @param {Wish} wish */
  want(wish) {
    if (JSON.stringify(wish) === JSON.stringify(this.wish)) {
      return;
    }
    this.wish = wish;
    if (!this.isSignedOut) {
      this.restart();
    }
  }

  restart() {
    this.stream.abort();
    clearTimeout(this.timer);
    this.isSignedOut = false;
    if (document.hidden) {
      this.onBreak(null);
    } else {
      this.stream = new AbortController();
      this.follow(this.stream.signal);
    }
  }

  /** @param {AbortSignal} signal */
  async follow(signal) {
    const expectMore = () => {
      if (!signal.aborted) {
        this.after(SILENCE_MS, () => this.fail(new Refusal(0, "Nothing comes from the daemon.")));
      }
    };
    try {
      expectMore();
      const response = await post("api/live", this.wish, signal);
      await readMessages(
        response,
        expectMore,
        (message) => signal.aborted || this.onMessage(message),
      );
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      this.fail(error instanceof Refusal ? error : new Refusal(0, String(error)));
    }
  }

  /** @param {Refusal} refusal */
  fail(refusal) {
    this.stream.abort();
    clearTimeout(this.timer);
    this.isSignedOut = refusal.status === 401;
    if (!this.isSignedOut) {
      this.after(RETRY_MS, () => this.restart());
    }
    this.onBreak(refusal);
  }

  /**
   * @param {number} delay
   * @param {() => void} action
   */
  after(delay, action) {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, delay);
  }
}
