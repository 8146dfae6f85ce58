// Draws on a pane of the chart: the matches and their parts, the answers, and the labels.

import { clamp, colour } from "./dom.js";

const MOST_TRACED = 60; // With more matches in view, they are only shaded.
const BAR_HEIGHT = 4;

/** `marks` is the chart, which holds what is to be drawn. */
export function drawMarks(plot, pane, marks) {
  const painter = new Painter(plot, marks);
  const matches = marks.matches.map((match, place) => ({ ...match, rank: place + 1 })).filter(painter.isVisible);
  const traced = matches.length > MOST_TRACED ? [] : matches;
  plot.ctx.save();
  painter.shade(matches);
  if (marks.hovered) painter.tint([marks.hovered], "pattern");
  for (const match of traced) {
    painter.trace(match, marks.cards.find((card) => card.rank === match.rank)?.patterns[pane.index]);
    painter.divide(match, !pane.index);
  }
  const titleWidth = marks.panes.length > 1 ? painter.title(pane.column) : 0;
  if (!pane.index) {
    painter.number(traced, titleWidth);
    painter.bar(marks.labels, "series", "top");
    painter.bar(marks.missed, "bad", "top");
  }
  painter.outline(marks.missed);
  if (pane.isLast) {
    for (const example of marks.examples) painter.bar([example], `of-${example.of}`, "bottom");
    painter.bar(marks.rejected, "bad", "bottom");
  }
  plot.ctx.restore();
}

class Painter {
  constructor(plot, marks) {
    Object.assign(this, { plot, marks, ctx: plot.ctx, box: plot.bbox, pixel: devicePixelRatio });
  }

  isVisible = (span) => span.key === this.marks.key && span.stop >= this.marks.range[0] && span.start <= this.marks.range[1];

  shade(matches) {
    for (const of of new Set(matches.map((match) => match.of))) {
      this.tint(matches.filter((match) => match.of === of), `of-${of}`);
    }
  }

  /** Narrow spans need more colour to be seen. */
  tint(spans, colourName) {
    const [, width] = this.#extent(spans[0]);
    this.fill(spans, colourName, width < 6 * this.pixel ? 0.35 : 0.14);
  }

  /** The spans are one path, so that a crowd of them is no darker than one. */
  fill(spans, colourName, opacity, top = this.box.top, height = this.box.height) {
    const { ctx, pixel } = this;
    ctx.beginPath();
    for (const span of spans.filter(this.isVisible)) {
      const [left, width] = this.#extent(span);
      ctx.rect(left, top, Math.max(width - pixel, 2 * pixel), height);
    }
    Object.assign(ctx, { fillStyle: colour(colourName), globalAlpha: opacity });
    ctx.fill();
    ctx.globalAlpha = 1;
  }

  /** A bar lies outside the pane, so that it hides none of the line. */
  bar(spans, colourName, edge) {
    const height = BAR_HEIGHT * this.pixel;
    this.fill(spans, colourName, 1, edge === "top" ? this.box.top - height : this.box.top + this.box.height, height);
  }

  outline(spans) {
    const { ctx, box, pixel } = this;
    const visible = spans.filter(this.isVisible);
    if (visible.length > MOST_TRACED) return;
    Object.assign(ctx, { strokeStyle: colour("bad"), lineWidth: pixel });
    ctx.setLineDash([3 * pixel, 3 * pixel]);
    for (const [left, width] of visible.map((span) => this.#extent(span))) ctx.strokeRect(left, box.top, width, box.height);
    ctx.setLineDash([]);
  }

  /** Writes the rank over each match that has room. That of a false match is red, after a cross. */
  number(matches, titleWidth) {
    const { ctx, box, pixel } = this;
    const written = [];
    this.#useFont("center", "bottom");
    for (const match of matches) {
      const [left, width] = this.#extent(match);
      const middle = left + width / 2;
      if (titleWidth && middle < box.left + titleWidth + 16 * pixel) continue;
      if (written.some((x) => Math.abs(x - middle) <= 24 * pixel)) continue;
      written.push(middle);
      const isFalse = this.marks.falseRanks.has(match.rank);
      ctx.fillStyle = colour(isFalse ? "bad" : `of-${match.of}`);
      ctx.fillText(isFalse ? `×${match.rank}` : match.rank, middle, box.top - BAR_HEIGHT * pixel);
    }
  }

  /** Draws a match's samples in its colour and, if it is wide enough, its pattern over them. */
  trace(match, pattern) {
    const { ctx, box, pixel } = this;
    const [left, width] = this.#extent(match);
    ctx.save();
    ctx.beginPath();
    ctx.rect(left, box.top, width, box.height);
    ctx.clip();
    Object.assign(ctx, { strokeStyle: colour(`of-${match.of}`), lineWidth: 1.3 * pixel });
    this.#line(match, ...this.plot.data);
    if (pattern && width > 120 * pixel) {
      Object.assign(ctx, { strokeStyle: colour("pattern"), lineWidth: 1.6 * pixel });
      ctx.setLineDash([6 * pixel, 4 * pixel]);
      this.#line(match, pattern.x.map((x) => match.start + x * (match.stop - match.start)), pattern.y);
    }
    ctx.restore();
  }

  /** Shades the parts of a sequence in turn, and names those that have room. */
  divide({ parts = [], of }, isNamed) {
    const { ctx, box, pixel } = this;
    this.fill(parts.filter((_, index) => index % 2 === 0), `of-${of}`, 0.14);
    this.#useFont("center", "top");
    for (const part of isNamed ? parts.filter(this.isVisible) : []) {
      const [left, width] = this.#extent(part);
      if (ctx.measureText(part.what).width < width) ctx.fillText(part.what, left + width / 2, box.top + 7 * pixel);
    }
  }

  /** Returns the width of the text. */
  title(text) {
    this.#useFont("left", "bottom");
    this.ctx.fillStyle = colour("text");
    this.ctx.fillText(text, this.box.left + 4 * this.pixel, this.box.top - BAR_HEIGHT * this.pixel);
    return this.ctx.measureText(text).width;
  }

  #useFont(textAlign, textBaseline) {
    Object.assign(this.ctx, { font: `600 ${11 * this.pixel}px system-ui, sans-serif`, textAlign, textBaseline });
  }

  /** A span's left edge and its width, within the pane. */
  #extent({ start, stop }) {
    const { left, width } = this.box;
    const [from, to] = [start, stop].map((x) => clamp(this.plot.valToPos(x, "x", true), left, left + width));
    return [from, Math.max(to - from, this.pixel)];
  }

  #line({ start, stop }, xs, ys) {
    const { ctx, plot } = this;
    ctx.beginPath();
    let draws = false;
    xs.forEach((x, i) => {
      const inside = ys[i] !== null && (xs[i + 1] ?? x) >= start && (xs[i - 1] ?? x) <= stop;
      if (inside) ctx[draws ? "lineTo" : "moveTo"](plot.valToPos(x, "x", true), plot.valToPos(ys[i], "y", true));
      draws = inside;
    });
    ctx.stroke();
  }
}
