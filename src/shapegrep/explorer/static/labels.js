// A file of labels: where they lie on the series, and how the matches agree with them.

import { ask, clearErrors, forget } from "./api.js";
import { byId, counted, html } from "./dom.js";
import { change, isSame, state } from "./state.js";

export class Labels {
  #asked = null; // The request for the overview.
  #overview = Promise.resolve(null);

  constructor(chart, cards) {
    Object.assign(this, { chart, cards });
    byId("kind").onchange = () => change({ labels: { ...state.labels, kind: byId("kind").value } });
    byId("drop-labels").onclick = () => change({ labels: {} });
  }

  /** A card for each kind of label, from which a pattern can start. */
  async kinds() {
    return (await this.#overview)?.cards ?? [];
  }

  /** Places the labels in the data, whose fields are `source`. */
  place({ column, more_columns, key }) {
    const { file, title } = state.labels;
    byId("labels").hidden = !file;
    const asked = file ? { file, column, more_columns, key } : null;
    if (isSame(asked, this.#asked)) return;
    this.#asked = asked;
    byId("labels-title").textContent = title ?? "";
    forget("labels");
    clearErrors("labels");
    this.#overview = Promise.resolve(asked && ask("labels", asked, "labels"));
  }

  /** Drops any comparison that is under way. */
  withdraw() {
    this.comparing = null;
    forget("evaluation");
  }

  /** Compares a result with the labels. With no result, the labels are only drawn. */
  async compare(result) {
    this.withdraw();
    const mine = (this.comparing = {});
    const overview = await this.#overview;
    if (mine !== this.comparing) return;
    if (overview) clearErrors("labels");
    const evaluation = overview && result && await ask("evaluation", { id: result.id, ...state.labels }, "labels");
    if (mine !== this.comparing) return;

    const kinds = overview?.kinds ?? [];
    byId("kind").hidden = kinds.length < 2 || !result;
    byId("kind").replaceChildren(html("option", { value: "" }, "Its own kind"), ...kinds.map((kind) => html("option", { value: kind }, kind)));
    byId("kind").value = state.labels.kind ?? "";
    const outside = overview?.outside ? `, and ${overview.outside.toLocaleString("en")} outside the data` : "";
    byId("agreement").textContent = evaluation?.summary ?? (overview ? counted(overview.count, "label") + outside : "");
    this.cards.showMistakes(evaluation);
    const isCounted = ({ kind }) => !evaluation?.kinds.length || evaluation.kinds.includes(kind);
    this.chart.redraw({ labels: overview?.spans.filter(isCounted) ?? [], missed: evaluation?.missed ?? [], falseRanks: new Set(evaluation?.false) });
  }
}
