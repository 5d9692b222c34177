// Makes the elements that the templates write for a page that only replays, so that one style
// sheet serves both. All text goes in as text, and never as markup.

const COLOURS = 7;
const RIGHT_TO_LEFT = /(?!\p{N})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u;

/** @type {(tag: string, classes: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

/** @type {(id: number) => number} As in report/style/colours.py. */
const ownSlot = (id) => Math.floor((id * 2654435761) / 2 ** 12) % COLOURS;

/** @type {(ids: number[]) => number[]} Every second token in a run of one colour gets another. */
export function colourSlots(ids) {
  const own = ids.map(ownSlot);
  let run = 0;
  return own.map((slot, at) => {
    run = slot === own[at - 1] ? run + 1 : 0;
    if (run % 2 === 0) return slot;
    return (slot + ((slot + 3) % COLOURS === own[at + 1] ? 5 : 3)) % COLOURS;
  });
}

/** @type {(label: Label) => (Node | string)[]} */
function inside(label) {
  return label.parts.map(([text, style]) =>
    style === "text" ? text : element("span", style, text),
  );
}

/** @type {(label: Label, look?: string) => HTMLElement} */
export function chip(label, look = `c${ownSlot(label.id)}`) {
  return element("span", `chip ${label.kind === "normal" ? look : label.kind}`, ...inside(label));
}

/**
 * Draws a token above its id, and under any character that it holds the first bytes of. Its class
 * gives it a direction, so that the browser orders the tokens as it would order their text.
 * @type {(label: Label, slot: number, character: string) => HTMLElement}
 */
export function drawToken(label, slot, character) {
  const cell = element("span", "", chip(label, `c${slot}`), element("small", "", String(label.id)));
  if (character) cell.dataset.character = character;
  const text = label.parts.flatMap(([part, style]) => (style === "text" ? part : [])) + character;
  const token = element("span", "", cell);
  if (RIGHT_TO_LEFT.test(text)) token.className = "rtl";
  else if (/[\p{L}\p{N}]/u.test(text)) token.className = "ltr";
  token.classList.toggle("ends-line", label.data.at(-1) === 10);
  return token;
}

/** @type {(parts: Phrase) => (Node | string)[]} */
export const phrase = (parts) =>
  parts.map((part) => (typeof part === "string" ? part : chip(part)));

/** @type {(frame: Frame) => HTMLElement[]} Draws a step's symbols, and the words under them. */
export function drawFrame({ symbols, sentence, active = [], gaps = [], joins, rivals = [] }) {
  const row = element("div", symbols.length > 16 ? "symbols many" : "symbols");
  const text = new TextDecoder().decode(Uint8Array.from(symbols.flatMap(({ data }) => [...data])));
  if (RIGHT_TO_LEFT.test(text.match(/\p{L}/u)?.[0] ?? "")) row.dir = "rtl";
  symbols.forEach((symbol, at) => {
    row.append(element("span", active.includes(at) ? "active" : "", chip(symbol)));
    if (at < gaps.length) row.append(element("small", at === joins ? "wins" : "", gaps[at]));
  });
  const drawn = [row, element("p", "sentence answer", ...phrase(sentence))];
  if (joins !== undefined) drawn.push(element("p", "sentence question", "Which pair joins next?"));
  if (rivals.length) drawn.push(element("p", "rivals answer", ...phrase(rivals)));
  return drawn;
}

/** @typedef {{start: number, end: number, row: number}} Stem */

/** @type {(span: Candidate, row: number, stems: Stem[]) => HTMLElement} */
function drawBar({ start, end, label, note, chosen }, row, stems) {
  const link = element("div", chosen ? "link final" : "link");
  for (const stem of stems) {
    const line = link.appendChild(element("i", ""));
    line.style.gridArea = `${2 * stem.row} / ${stem.start + 1} / ${2 * row + 1} / ${stem.end + 1}`;
  }
  const content = [element("span", "chip", ...inside(label)), element("small", "", note)];
  const bar = link.appendChild(element("div", `bar c${ownSlot(label.id)}`, ...content));
  bar.style.gridArea = `${2 * row + 1} / ${start + 1} / auto / ${end + 1}`;
  return link;
}

/** @type {(merges: Candidate[]) => HTMLElement[]} Puts each merge under the lower of its halves. */
function treeBars(merges) {
  /** @type {Map<number, Stem>} By their start, the tokens that no merge has used yet. */
  const standing = new Map();
  return merges.map((span) => {
    const left = standing.get(span.start) ?? { start: span.start, end: span.start + 1, row: 1 };
    const right = standing.get(left.end) ?? { start: left.end, end: span.end, row: 1 };
    const row = Math.max(left.row, right.row);
    standing.set(span.start, { start: span.start, end: span.end, row: row + 1 });
    return drawBar(span, row, [left, right]);
  });
}

/** @type {(spans: Candidate[]) => HTMLElement[]} Puts each span into the first row with room. */
function latticeBars(spans) {
  /** @type {number[]} */
  const ends = [];
  return spans.map((span) => {
    const lane = [...ends, 0].findIndex((end) => end <= span.start);
    ends[lane] = span.end;
    return drawBar(span, lane + 1, []);
  });
}

/** @type {(symbols: Label[], spans: Candidate[], isTree: boolean) => HTMLElement} */
export function drawGrid(symbols, spans, isTree) {
  const top = symbols.map((symbol) => (isTree ? chip(symbol) : chip(symbol, "plain")));
  const bars = isTree ? treeBars(spans) : latticeBars(spans);
  const grid = element("div", isTree ? "grid tree" : "grid lattice", ...top, ...bars);
  grid.style.setProperty("--columns", String(symbols.length));
  return grid;
}
