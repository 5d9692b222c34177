// A text box, its tokens under each tokenizer, and the steps for the piece that is chosen.

import { fillCaption, valuesOf } from "./captions.js";
import { chip, colourSlots, drawFrame, drawGrid, drawToken, element } from "./drawing.js";
import { counted, labelOfText, splitCharacters } from "./labels.js";
import { all, chapterOf, listStops, scrollWithin, targetOf } from "./player.js";
import { Tokenizer } from "./tokenizer.js";
import { walkThrough } from "./walkthrough.js";

/** @import { Walkthrough } from "./walkthrough.js" */

const MOST_DRAWN = 2000; // tokens. The count and the ids are those of the whole text.
const MOST_IN_A_STAGE = 200;
const LONGEST_PIECE = 100; // characters, as the model spells it
const PICTURES = {
  BPE: ["Merge tree", "Each token lies under the two that it was made from."],
  WordPiece: ["Attempts", "From each start, the longest is tried first. Matches are filled."],
  Unigram: ["Lattice", "Each token that fits, with its score. The path in question is filled."],
  WordLevel: ["", ""],
};

/** @type {Tokenizer[]} */
const tokenizers = all("script.tokenizer").map(
  (script) => new Tokenizer(JSON.parse(String(script.textContent))),
);

/** One tokenizer's tokens. */
class Lane {
  /** @type {Encoding} */
  encoding = { pieces: [], ids: [], stages: [] };
  /** @type {string[]} What each drawn token looks like, so that a key redraws only a few. */
  looks = [];

  /** @param {HTMLElement} card @param {Tokenizer} tokenizer */
  constructor(card, tokenizer) {
    this.tokenizer = tokenizer;
    this.count = all(".count", card)[0];
    this.row = all(".tokens", card)[0];
    this.note = all(".note", card)[0];
    this.ids = all(".ids", card)[0];
  }

  /** @type {(text: string, parsesSpecials: boolean) => void} */
  show(text, parsesSpecials) {
    let refusal = "";
    try {
      this.encoding = this.tokenizer.encode(text, parsesSpecials);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      [refusal, this.encoding] = [error.message, { pieces: [], ids: [], stages: [] }];
    }
    const { ids } = this.encoding;
    const isLong = ids.length > MOST_DRAWN;
    this.count.textContent = refusal ? "" : counted(ids.length, "token");
    this.note.textContent = isLong
      ? `The first ${counted(MOST_DRAWN, "token")} are drawn.`
      : refusal;
    this.ids.textContent = ids.join(" ");
    this.draw(ids.slice(0, MOST_DRAWN));
  }

  /** @type {(ids: number[]) => void} */
  draw(ids) {
    const [labels, slots] = [ids.map(this.tokenizer.labels.of), colourSlots(ids)];
    const above = ids.map(() => "");
    for (const { character, first } of splitCharacters(labels)) above[first] += character;
    const [old, looks] = [this.looks, ids.map((id, at) => `${id} ${slots[at]} ${above[at]}`)];
    const shared = Math.min(old.length, looks.length);
    let [same, sameAtEnd] = [0, 0];
    while (same < shared && old[same] === looks[same]) same++;
    while (same + sameAtEnd < shared && old.at(-1 - sameAtEnd) === looks.at(-1 - sameAtEnd)) {
      sameAtEnd++;
    }
    for (let left = old.length - same - sameAtEnd; left > 0; left--)
      this.row.children[same].remove();
    const following = this.row.children[same] ?? null;
    for (let at = same; at < looks.length - sameAtEnd; at++) {
      this.row.insertBefore(drawToken(labels[at], slots[at], above[at]), following);
    }
    this.row.classList.toggle("has-rtl", this.row.querySelector(".rtl") !== null);
    this.looks = looks;
  }

  /** @type {(token: number) => [EncodedPiece | undefined, number]} Also gives its first token. */
  pieceAround(token) {
    let first = 0;
    for (const piece of this.encoding.pieces) {
      if (token < first + piece.ids.length) return [piece, first];
      first += piece.ids.length;
    }
    return [undefined, first];
  }
}

export class Panel {
  /** @type {Walkthrough | null} */
  walk = null;
  step = 0;
  /** @type {EncodedPiece | undefined} */
  piece;
  /** @type {unknown[]} The lane and the piece whose steps are listed. */
  subject = [];

  /** @param {HTMLElement} area */
  constructor(area) {
    this.area = area;
    /** @type {PanelData} */
    this.data = JSON.parse(String(area.dataset.panel));
    this.box = /** @type {HTMLTextAreaElement} */ (all("textarea", area)[0]);
    this.box.value = this.text = this.data.text;
    this.unchanged = this.box.value; // the box turns CRLF into LF, and the tokens should not
    this.selected = this.data.selected;
    this.lanes = all(".lane", area).map(
      (card, n) => new Lane(card, tokenizers[this.data.tokenizers[n]]),
    );
    this.chosenLane = this.lanes[0];
    this.stages = all(".stages", area)[0];
    this.steps = all(".steps", area)[0];
    this.picture = all("figure", area)[0];
    this.caption = all(".caption", chapterOf(area))[0];
    this.listen();
    this.encode();
    this.follow();
  }

  listen() {
    this.box.addEventListener("input", () => {
      this.text = this.box.value === this.unchanged ? this.data.text : this.box.value;
      this.encode();
      this.selected = this.tokenAtCaret();
      this.follow();
    });
    for (const lane of this.lanes) {
      lane.row.addEventListener("click", (event) => {
        this.choose(
          lane,
          [...lane.row.children].findIndex((each) => each.contains(targetOf(event))),
        );
      });
      lane.row.addEventListener("keydown", (event) => {
        const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (!by || !lane.row.matches(":focus-visible")) return;
        event.preventDefault();
        this.choose(lane, lane === this.chosenLane ? (this.selected ?? 0) + by : 0);
      });
    }
    this.stages.addEventListener("toggle", () => this.drawStages());
    this.steps.addEventListener("show", (event) => {
      this.step = this.drawStep(targetOf(event));
      this.takeIds();
      this.describe();
    });
  }

  /** Gives the page's own names for the box and the ids to the panel that shows. */
  takeIds() {
    if (this.box.id) return;
    for (const each of all("#text, #ids")) each.removeAttribute("id");
    [this.box.id, this.lanes[0].ids.id] = ["text", "ids"];
  }

  encode() {
    for (const lane of this.lanes) lane.show(this.text, this.data.parsesSpecials);
  }

  /** Finds the first token of the piece that is being typed, by splitting the text up to there. */
  tokenAtCaret() {
    const { tokenizer, encoding } = this.chosenLane;
    if (!encoding.ids.length) return null;
    const typed = this.box.value.slice(0, this.box.selectionEnd);
    const pieces = tokenizer.split(typed, this.data.parsesSpecials).pop() ?? [];
    const earlier = encoding.pieces.slice(0, Math.max(pieces.length - 1, 0));
    const token = earlier.reduce((sum, piece) => sum + piece.ids.length, 0);
    return Math.min(token, encoding.ids.length - 1);
  }

  /** @type {(lane: Lane, token: number) => void} */
  choose(lane, token) {
    if (token < 0 || token >= lane.looks.length) return;
    [this.chosenLane, this.selected] = [lane, token];
    this.follow();
    scrollWithin(lane.row, /** @type {HTMLElement} */ (lane.row.children[token]));
  }

  /** Brings all that depends on the chosen token up to date. */
  follow() {
    const lane = this.chosenLane;
    const [piece, first] = lane.pieceAround(this.selected ?? 0);
    this.piece = piece;
    for (const old of all(".picked", this.area)) old.classList.remove("picked");
    const { showsSteps } = this.data;
    const [start, length] = showsSteps ? [first, piece?.ids.length ?? 0] : [this.selected ?? -1, 1];
    for (let at = start; at < Math.min(start + length, MOST_DRAWN); at++) {
      lane.row.children[at]?.classList.add("picked");
    }
    this.drawStages();
    if (showsSteps && (this.subject[0] !== lane || this.subject[1] !== piece?.text)) {
      this.subject = [lane, piece?.text];
      this.listSteps();
    }
    this.describe();
  }

  describe() {
    if (this.caption) fillCaption(this.caption, valuesOf(this));
  }

  drawStages() {
    if (!this.stages.matches("[open]")) return;
    const { tokenizer, encoding } = this.chosenLane;
    let before = JSON.stringify([this.text]);
    const drawn = encoding.stages.flatMap((pieces, number) => {
      const texts = pieces.map((piece) => piece.text);
      const isIdle = before === JSON.stringify(texts);
      before = JSON.stringify(texts);
      if (isIdle) return [];
      const chips = texts.slice(0, MOST_IN_A_STAGE).map((text) => chip(labelOfText(text), "plain"));
      const row = element("p", "row", ...chips, texts.length > MOST_IN_A_STAGE ? "…" : "");
      return [element("h3", "", tokenizer.data.stages[number].title), row];
    });
    if (!drawn.length) drawn.push(element("p", "muted", "No stage changes or cuts this text."));
    all("div", this.stages)[0].replaceChildren(...drawn);
  }

  /** Lists a frame for each step of the chosen piece. Each is drawn when it is first shown. */
  listSteps() {
    const { tokenizer } = this.chosenLane;
    const { kind, longestWord } = tokenizer.data.model;
    const characters = this.piece?.id === undefined ? [...(this.piece?.text ?? "")] : [];
    const isCut =
      characters.length > LONGEST_PIECE && characters.length <= (longestWord ?? Infinity);
    const piece = characters.slice(0, isCut ? LONGEST_PIECE : undefined).join("");
    this.walk = piece ? walkThrough(tokenizer, piece) : null;
    const heading = [];
    if (this.piece) {
      const label = piece
        ? tokenizer.labels.ofSpelling(this.piece.text)
        : tokenizer.labels.of(this.piece.ids[0]);
      const owner = this.lanes.length > 1 ? ` under ${tokenizer.data.name}` : "";
      heading.push(
        element("h2", "", piece ? "The piece " : "The token ", chip(label, "plain"), owner),
      );
    }
    if (isCut) {
      const words = "The piece is long. These are the steps for its beginning alone.";
      heading.push(element("p", "note", words));
    }
    const frames = this.stepsToList().map((index) => {
      const frame = element("div", "frame step");
      frame.dataset.step = String(index);
      frame.classList.toggle("asks", this.walk?.steps[index]?.kind === "merge");
      return frame;
    });
    const wasShown = all(".now", this.steps).length > 0;
    this.steps.replaceChildren(...heading, ...frames);
    this.step = this.drawStep(frames[0]);

    const spans = this.walk?.candidates(this.walk.steps.length) ?? [];
    const [title, hint, scrolls] = all("b, figcaption span, .scrolls", this.picture);
    [title.textContent, hint.textContent] = PICTURES[kind];
    this.picture.hidden = !spans.length;
    const symbols = spans.length ? (this.walk?.firstSymbols() ?? []) : [];
    scrolls.replaceChildren(drawGrid(symbols, spans, kind === "BPE"));
    if (wasShown) listStops(frames[0]);
  }

  /** Gives the steps that a lesson's page names, or all of them once the piece is another. */
  stepsToList() {
    const count = this.walk?.steps.length ?? 0;
    const isAsWritten = this.text === this.data.text && this.selected === this.data.selected;
    if (isAsWritten && this.chosenLane === this.lanes[0] && this.data.steps.length) {
      return this.data.steps;
    }
    return Array.from({ length: count + 1 }, (_, index) => index);
  }

  /** @type {(frame: HTMLElement) => number} Draws a frame if need be, and gives its step. */
  drawStep(frame) {
    const [{ walk }, index] = [this, Number(frame.dataset.step ?? 0)];
    if (frame.firstChild || !this.data.showsSteps) return index;
    if (!walk) {
      const words = this.piece
        ? "It is matched whole, before the text around it is split, so the model never sees it."
        : "Type a text, and tap a token to follow its piece.";
      frame.append(element("p", "sentence", words));
      return index;
    }
    const step = walk.steps[index];
    const title = step ? `Step ${index + 1} of ${walk.steps.length}` : "Result";
    frame.append(element("h3", "", title), ...drawFrame(walk.frame(index)));
    const spans = walk.candidates(index);
    frame.dataset.bars = String(spans.length);
    frame.dataset.chosen = [...spans.keys()].filter((number) => spans[number].chosen).join(" ");
    frame.toggleAttribute("data-adds-a-bar", step?.kind === "attempt" || step?.kind === "edge");
    return index;
  }
}

const panels = all("[data-panel]").map((area) => new Panel(area));
panels[0]?.takeIds();
listStops(all(".frame")[0]);
addEventListener("beforeprint", () => {
  for (const panel of panels) {
    for (const frame of all(".frame", panel.steps)) panel.drawStep(frame);
  }
});
