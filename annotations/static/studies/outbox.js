// Every answer is written to the browser's storage first, and removed once the server has it.
import { rest } from "./client.js";

const BATCH = 200;

export class Outbox {
  #entries = new Map();
  #sending = null;
  #serial = 0;
  /** False once the browser has refused to store something, so that closing the tab would lose it. */
  durable = true;

  /** `report(state, failure)` hears "saving", "saved", "offline", "locked" and "refused". */
  constructor(owner, request, report) {
    this.prefix = owner && `sumloop/outbox/1/${owner}/`;
    this.request = request;
    this.report = report;
    this.#keep((storage) => {
      const keys = Object.keys(storage).filter((key) => key.startsWith(this.prefix));
      for (const key of keys.sort()) this.#entries.set(key, JSON.parse(storage.getItem(key)));
    });
  }

  get waiting() {
    return [...this.#entries.values()];
  }

  /** An entry is {page, answers, done, skip, seconds}. It replaces unsent ones with the same `subject`. */
  add(entry) {
    // A key of its own for each entry, so that two tabs never overwrite each other.
    const serial = String(this.#serial++).padStart(6, "0");
    const key = `${this.prefix}${Date.now()}-${serial}-${Math.random().toString(36).slice(2, 8)}`;
    this.#keep((storage) => storage.setItem(key, JSON.stringify(entry)));
    for (const [earlier, { subject }] of this.#entries) {
      if (subject && subject === entry.subject) this.#forget(earlier);
    }
    this.#entries.set(key, entry);
    this.flush();
  }

  /** Resolves when nothing is left to send. */
  flush() {
    if (this.#entries.size) this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  async #sendAll() {
    let [size, pause] = [BATCH, 500];
    this.report("saving");
    while (this.#entries.size) {
      const batch = this.#batch(size);
      const failure = await this.#send(batch.map(([, entry]) => entry));
      if (failure && (failure.passing || failure.status === 401)) {
        this.report(failure.passing ? "offline" : "locked", failure);
        await rest(pause);
        pause = Math.min(pause * 2, 15_000);
      } else if (failure && !failure.body.missing && batch.length > 1) {
        size = 1; // so that one refused answer does not take the others with it
      } else {
        for (const [key] of batch) this.#forget(key);
        if (failure) this.report("refused", failure);
      }
    }
    this.#sending = null;
    this.report("saved");
  }

  #batch(size) {
    const entries = [...this.#entries].slice(0, size);
    const other = entries.findIndex(([, entry]) => entry.page !== entries[0][1].page);
    return other < 0 ? entries : entries.slice(0, other);
  }

  async #send(entries) {
    try {
      await this.request("PUT", `assignments/${entries[0].page}/`, {
        answers: entries.flatMap((entry) => entry.answers ?? []),
        done: entries.some((entry) => entry.done),
        skip: entries.find((entry) => entry.skip)?.skip,
        seconds: entries.at(-1).seconds,
      });
      return null;
    } catch (failure) {
      return failure;
    }
  }

  #forget(key) {
    this.#entries.delete(key);
    this.#keep((storage) => storage.removeItem(key));
  }

  #keep(action) {
    try {
      if (this.prefix) action(localStorage);
    } catch {
      this.durable = false;
    }
  }
}
