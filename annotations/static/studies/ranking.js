// Summaries start unranked, so that no order is given by default.
import { drawComparison } from "./comparing.js";
import { el } from "./dom.js";
import { legend, titleOf, valueOf } from "./questions.js";

const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });
const ordinal = (rank) => rank + ({ one: "st", two: "nd", few: "rd" }[ORDINALS.select(rank)] ?? "th");

class Ranking {
  constructor(page, criterion, saveRanks, desk) {
    Object.assign(this, { page, saveRanks, desk });
    const given = page.items.map((item) => valueOf(page, item, criterion));
    this.order = [...given.keys()].filter((index) => given[index]).sort((a, b) => given[a] - given[b]);
    this.tied = new Set(this.order.filter((index, at) => at && given[index] === given[this.order[at - 1]]));
    this.list = el("ol", { class: "ranks" });
    this.element = el("fieldset", { class: "question" },
      legend(`${titleOf(criterion)}: put them in order, best first.`, criterion.question),
      el("p", { class: "muted small" }, "Drag them, or choose the best one left. Digits choose too, and ↑ ↓ move one."),
      this.list);
    this.#draw();
  }

  answered() {
    return this.order.length === this.page.items.length;
  }

  focus(index = this.#unranked[0] ?? this.order[0]) {
    this.handles[index].focus({ preventScroll: true });
  }

  press(digit) {
    if (!this.#unranked.includes(digit - 1)) return false;
    this.#move(digit - 1, this.order.length);
    return this.answered();
  }

  get #unranked() {
    return [...this.page.items.keys()].filter((index) => !this.order.includes(index));
  }

  get #ranks() {
    const ranks = [];
    this.order.forEach((index, at) => (ranks[index] = at && this.tied.has(index) ? ranks[this.order[at - 1]] : at + 1));
    return ranks;
  }

  #move(index, to) {
    // Whatever was tied with the one that moves must not become tied with a stranger.
    if (this.order.includes(index) && !this.tied.has(index)) this.tied.delete(this.order[this.order.indexOf(index) + 1]);
    this.tied.delete(index);
    this.order = this.order.filter((each) => each !== index);
    this.order.splice(Math.max(0, to), 0, index);
    this.tied.delete(this.order[this.order.indexOf(index) + 1]);
    this.#changed(index);
  }

  #tie(index) {
    if (!this.page.rules.ties || this.order.indexOf(index) < 1) return;
    if (!this.tied.delete(index)) this.tied.add(index);
    this.#changed(index);
  }

  #changed(index) {
    this.saveRanks(this.#ranks);
    this.#draw();
    this.focus(index);
    this.desk.say(`Summary ${index + 1} is ${ordinal(this.#ranks[index])}.`);
  }

  #draw() {
    this.handles = [];
    const ranks = this.#ranks;
    this.list.replaceChildren(...[...this.order, ...this.#unranked].map((index) => this.#row(index, ranks[index])));
  }

  #row(index, rank) {
    const at = this.order.indexOf(index);
    const name = `summary ${index + 1}`;
    const small = (label, text, onclick, more) => el("button", { class: "quiet small", "aria-label": label, onclick, ...more }, text);
    const handle = el("button", {
      class: "handle",
      onclick: () => !rank && this.#move(index, this.order.length),
      onpointerdown: (event) => this.#drag(event, index),
      onkeydown: (event) => {
        const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
        if (step) this.#move(index, rank ? at + step : this.order.length);
        else if (event.key === "=") this.#tie(index);
        else if (event.key === "Enter" && this.answered()) this.desk.next();
        else return;
        event.preventDefault();
      },
    }, el("b", {}, rank ? ordinal(rank) : "–"), el("strong", {}, `Summary ${index + 1}`),
    el("span", { dir: "auto", "aria-hidden": "true" }, this.page.items[index].text.slice(0, 120)));
    this.handles[index] = handle;
    return el("li", { class: rank ? "ranked" : "unranked" }, handle, at > 0 && [
      this.page.rules.ties && small(`Tie ${name} with the one above`, "Tie", () => this.#tie(index), { "aria-pressed": String(this.tied.has(index)) }),
      small(`Move ${name} up`, "↑", () => this.#move(index, at - 1)),
    ]);
  }

  /** Pointer events, since a phone has no drag-and-drop events. */
  #drag(down, index) {
    const handle = this.handles[index];
    const row = handle.parentElement;
    const dragging = new AbortController();
    const on = (type, listener) => handle.addEventListener(type, listener, { signal: dragging.signal });
    const middles = [...this.list.querySelectorAll(".ranked")]
      .filter((other) => other !== row)
      .map((other) => other.getBoundingClientRect())
      .map((box) => box.top + box.height / 2);
    handle.setPointerCapture(down.pointerId);
    on("pointermove", ({ clientY }) => {
      if (Math.abs(clientY - down.clientY) > 4) row.classList.add("dragged");
      row.style.translate = `0 ${clientY - down.clientY}px`;
    });
    on("pointerup", ({ clientY }) => {
      dragging.abort();
      row.style.translate = "";
      if (row.classList.contains("dragged")) this.#move(index, middles.filter((middle) => middle < clientY).length);
    });
    on("pointercancel", () => {
      dragging.abort();
      this.#draw();
    });
  }
}

export const draw = (root, page, desk) =>
  drawComparison(root, page, desk, (criterion, saveRanks) => new Ranking(page, criterion, saveRanks, desk));
