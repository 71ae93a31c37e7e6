// An annotator's way through their pages: answering, moving on, going back.
import { persist } from "./client.js";
import { byId, el } from "./dom.js";
import * as frame from "./frame.js";
import * as screens from "./screens.js";
import { Sources } from "./sources.js";

const AHEAD_KEEPS = 120_000; // then the page fetched ahead is asked for again, in case it has gone

export class Session {
  #pages = new Map();
  #ahead = null;
  #revision = 0;
  #moving = false;
  #clock = frame.clock();
  #sources = new Sources();

  /** `request` calls the API, `path` is the study's own, and `draw` is its kind's. */
  constructor({ request, path, status, outbox, draw }) {
    Object.assign(this, { request, path, status, outbox, draw });
    this.trail = [...status.history];
    addEventListener("popstate", ({ state }) => {
      if (this.trail.includes(state?.page)) this.#move(() => this.#revisit(state.page));
    });
    frame.listen({
      next: () => this.next(),
      back: () => this.back(),
      skip: (reason) => this.#move(() => this.#skip(reason)),
      key: (event) => this.onKey?.(event),
      resume: () => {
        this.#sources.toggle(false);
        this.view.resume?.();
      },
      openSources: () => {
        this.#sources.toggle(true);
        byId("search").select();
      },
    });
  }

  begin() {
    return this.#move(() => this.#showNew());
  }

  next() {
    if (this.#moving || this.view.forward?.()) return;
    const problem = this.view.missing();
    if (problem) this.#warn(problem);
    else this.#move(() => this.#finishPage());
  }

  back() {
    if (this.#moving || this.view.backward?.()) return;
    const earlier = this.trail[this.trail.indexOf(this.page.id) - 1];
    if (earlier) this.#move(() => this.#revisit(earlier));
    else frame.say("This is the first page.");
  }

  /** One move at a time, so that a double click never passes over a page. */
  async #move(step) {
    if (this.#moving) return;
    this.#moving = true;
    const arrived = frame.showWaiting();
    try {
      await step();
    } catch (failure) {
      if (failure.status === undefined) throw failure;
      frame.showTrouble(failure.message);
    } finally {
      this.#moving = false;
      arrived();
    }
  }

  #save(given, subject) {
    const answers = [given].flat().map((answer) => {
      this.#revision = Math.max(Date.now(), this.#revision + 1);
      return { ...answer, revision: this.#revision };
    });
    this.page.answers.push(...answers);
    this.#send({ answers, subject });
    frame.tell();
    this.#lookAhead();
  }

  #send(entry) {
    const seconds = this.page.seconds + this.#clock() - this.shownAt;
    this.outbox.add({ ...entry, page: this.page.id, seconds });
  }

  #warn(text) {
    frame.tell(el("p", { class: "notice warning" }, text));
  }

  #lookAhead() {
    if (this.page.done || Date.now() - this.#ahead?.at < AHEAD_KEEPS) return;
    const after = [...new Set([this.page.id, ...this.outbox.waiting.map((entry) => entry.page)])];
    const earlier = this.#ahead;
    const ahead = { at: Date.now() };
    ahead.page = this.request("POST", `${this.path}next/`, { after }).catch(() => {
      ahead.at = 0;
      return earlier?.page;
    });
    this.#ahead = ahead;
  }

  async #finishPage() {
    const { page } = this;
    if (!page.done) {
      page.done = true;
      this.#send({ done: true });
      if (page.purpose === "work") this.status.pages_done += 1;
      if (page.purpose === "practice" && (await this.#showFeedback())) return;
    }
    await this.#moveOn();
  }

  async #showFeedback() {
    await this.outbox.flush();
    this.page.feedback = (await this.#ask("GET", `assignments/${this.page.id}/`)).feedback;
    if (!this.page.feedback) return false;
    frame.tell(screens.feedback(this.page));
    byId("next").focus();
    return true;
  }

  async #skip(reason) {
    this.#send({ skip: reason.trim() || "No reason given" });
    this.trail = this.trail.filter((id) => id !== this.page.id);
    await this.#showNew();
  }

  async #moveOn() {
    const later = this.trail[this.trail.indexOf(this.page.id) + 1];
    await (later ? this.#revisit(later) : this.#showNew());
  }

  async #revisit(id) {
    this.#show(this.#pages.get(id) ?? (await this.request("GET", `assignments/${id}/`)));
  }

  async #showNew() {
    let page = await this.#ahead?.page;
    this.#ahead = null;
    if (!page) {
      await this.outbox.flush();
      page = await this.#ask("POST", `${this.path}next/`, {});
    }
    if (!page) return this.#end();
    this.trail = [...this.trail.filter((id) => id !== page.id), page.id];
    this.#show(page);
    if (this.trail.length % 5 === 0 || this.status.pages_done >= this.status.pages_expected) this.#recount();
  }

  /** Others take pages too, so the number left is asked for now and then. */
  async #recount() {
    await this.outbox.flush();
    const status = await this.request("GET", `${this.path}desk/`).catch(() => null);
    if (status) frame.showProgress(this.status.pages_done, (this.status.pages_expected = status.pages_expected));
  }

  async #end() {
    this.status = await this.#ask("GET", `${this.path}desk/`);
    frame.showProgress(this.status.pages_done, this.status.pages_done);
    const last = this.trail.at(-1);
    screens.finish(this.status, last && (() => this.#move(() => this.#revisit(last))));
  }

  async #ask(method, path, body) {
    const waiting = () => frame.showTrouble("No connection to the server. Trying again…");
    const reply = await persist(() => this.request(method, path, body), waiting);
    frame.showTrouble();
    return reply;
  }

  #show(page) {
    if (this.page) this.page.seconds += this.#clock() - this.shownAt;
    if (this.#pages.get(page.id) !== page) {
      page.answers.push(...this.outbox.waiting.flatMap((entry) => (entry.page === page.id && entry.answers) || []));
    }
    this.#pages.set(page.id, page);
    if (history.state?.page !== page.id) history[this.page ? "pushState" : "replaceState"]({ page: page.id }, "");
    // This device's clock may be behind that of the one on which the page was begun.
    for (const { revision } of page.answers) this.#revision = Math.max(this.#revision, revision ?? 0);
    Object.assign(this, { page, shownAt: this.#clock(), onKey: null });
    frame.tell(page.feedback ? screens.feedback(page) : "");
    frame.showTopic(page);
    frame.showProgress(this.status.pages_done, this.status.pages_expected);
    byId("desk").dataset.kind = page.kind;
    byId("skip").hidden = !page.rules.skipping || page.done;
    this.#sources.show(page.topic);
    this.view = this.draw(byId("work"), page, {
      save: (answers, subject) => this.#save(answers, subject),
      next: () => this.next(),
      ready: () => byId("next").focus(),
      onKey: (listener) => (this.onKey = listener),
      say: frame.say,
      warn: (text) => this.#warn(text),
      request: this.request,
      showSource: (text) => this.#sources.showClosest(text),
    });
  }
}
