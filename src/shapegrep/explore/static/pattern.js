// What is being sought: a sketch, a named pattern or stretches of the data, and counter-examples.
// A member is {name}, {points} or {key, start, stop}.

import { ask, forget } from "./api.js";
import { byId, html, thumbnail } from "./dom.js";
import { SketchBox, filling } from "./sketch.js";

export const isStretch = (member) => "start" in member;

export class Pattern {
  like = [];
  unlike = [];

  constructor(catalogue, onChange) {
    this.onChange = onChange;
    this.catalogue = new Map(catalogue.map((entry) => [entry.name, entry]));
    this.box = new SketchBox((points, isNew) =>
      (isNew ? this.#set([{ points }], []) : this.#set(this.like.with(0, { points }), this.unlike)));
    byId("flip").onclick = () => this.box.flip();
    byId("clear").onclick = () => this.start();
    this.#showCatalogue();
    this.#showState();
  }

  start(...like) {
    this.#set(like, []);
    this.showFirst();
  }

  refine(side, { key, start, stop }) {
    const others = (members) => members.filter((m) => !(m.key === key && m.start === start && m.stop === stop));
    const sides = { like: others(this.like), unlike: others(this.unlike) };
    sides[side].push({ key, start, stop });
    if (!sides.like.length) return;
    this.#set(sides.like, sides.unlike);
    this.showFirst();
  }

  async showFirst() {
    forget("example");
    const [first] = this.like;
    if (first && isStretch(first)) {
      const line = await ask("line", { column: byId("column").value, ...first, pixels: 300 }, "pattern", "example");
      if (line) this.box.showExample(line);
    } else {
      this.box.show(first?.points ?? (first ? filling(this.catalogue.get(first.name).points) : []));
    }
  }

  /** `texts` are the server's names for the members. */
  showMembers(texts = {}) {
    const rows = ["like", "unlike"].flatMap((side) => this[side].map((member, index) => {
      const text = member.name ?? (member.points ? "your sketch" : texts[side]?.[index] ?? "a stretch of the data");
      const remove = () => {
        const sides = { like: this.like, unlike: this.unlike, [side]: this[side].toSpliced(index, 1) };
        this.#set(sides.like, sides.like.length ? sides.unlike : []);
        this.showFirst();
      };
      return html("li", {},
        html("b", { class: side }, side === "like" ? "Like" : "Not"),
        html("span", { title: text }, text.replace(/(\d+)\.\.(\d+)rows$/, "rows $1..$2").replace("..", " to ")),
        html("button", { class: "quiet", type: "button", "aria-label": `Remove ${text}`, onclick: remove }, "×"));
    }));
    byId("members").replaceChildren(...rows);
  }

  #set(like, unlike) {
    Object.assign(this, { like, unlike });
    if (like[0]?.points) forget("example");
    this.#showState();
    this.onChange();
  }

  #showState() {
    const [first] = this.like;
    byId("clear").disabled = !first;
    byId("flip").disabled = byId("open-save").disabled = !first || isStretch(first);
    for (const button of byId("catalogue").children) {
      button.setAttribute("aria-pressed", button.getAttribute("aria-label") === first?.name);
    }
    this.showMembers();
  }

  /** One stop for Tab, with arrows inside. */
  #showCatalogue() {
    const buttons = [...this.catalogue.values()].map(({ name, description, points }, index) => html("button", {
      type: "button", tabindex: index ? -1 : 0, "aria-label": name, title: `${name}\n${description}`,
      onclick: () => this.start({ name }),
    }, thumbnail({ shape: { x: points.map((p) => p.x), y: points.map((p) => p.y) } })));
    byId("catalogue").replaceChildren(...buttons);
    byId("catalogue").onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 }[event.key];
      const next = buttons[buttons.indexOf(event.target) + step];
      if (!next) return;
      event.preventDefault();
      for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
      next.focus();
    };
  }
}
