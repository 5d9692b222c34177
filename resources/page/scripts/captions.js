// Keeps a lesson's caption true as the reader types: the twin of lessons/values.py.

import { phrase } from "./drawing.js";
import { counted, decoded, labelOfText, splitCharacters } from "./labels.js";
import { UTF8 } from "./pipeline.js";
import { all } from "./player.js";

/** @import { Panel } from "./live.js" */

const MOST_TOKENS = 2000; // that a caption looks through for its example
const MOST_IN_A_ROW = 8;
const MOST_QUOTED = 40; // characters
const MOST_LINES = 6;

/** @type {(labels: Label[]) => Phrase | null} */
function inARow(labels) {
  if (!labels.length) return null;
  return [...labels.slice(0, MOST_IN_A_ROW), labels.length > MOST_IN_A_ROW ? "…" : ""];
}

/** @type {(text: string) => string | null} Shortens the reader's text, and puts it on one line. */
function quotable(text) {
  const line = [...text.replace(/[ \t\r\n]+/g, " ").replace(/^ | $/g, "")];
  return line.slice(0, MOST_QUOTED).join("") + (line.length > MOST_QUOTED ? "…" : "") || null;
}

/** @type {<T>(items: T[], size: (item: T) => number) => T[]} Gives the first of the largest. */
function largest(items, size) {
  return [...items].sort((a, b) => size(b) - size(a)).slice(0, 1);
}

/** @type {(tokens: Label[]) => Label[][]} Finds two numbers that are cut at other place values. */
function unevenNumbers(tokens) {
  /** @type {{tokens: Label[], digits: number, cuts: number[]}[]} */
  const numbers = [];
  let continues = false;
  for (const token of tokens) {
    const match = /^( ?)([0-9]+)$/.exec(decoded(token.data));
    if (match && (match[1] || !continues)) {
      numbers.push({ tokens: [], digits: 0, cuts: [] });
    }
    const number = numbers[numbers.length - 1];
    if (match) {
      number.cuts = [...number.cuts, 0].map((cut) => cut + match[2].length);
      number.digits += match[2].length;
      number.tokens.push(token);
    }
    continues = !!match;
  }
  for (const other of numbers) {
    const shared = Math.min(numbers[0].digits, other.digits);
    const [a, b] = [numbers[0], other].map(({ cuts }) => cuts.filter((cut) => cut < shared));
    if (String(a) !== String(b)) return [numbers[0].tokens, other.tokens];
  }
  return [[], []];
}

/** @type {(panel: Panel) => Record<string, Value>} */
export function valuesOf(panel) {
  const { text, data, selected, walk, step } = panel;
  const { tokenizer, encoding } = panel.chosenLane;
  const { labels, model } = tokenizer;
  const tokens = encoding.ids.slice(0, MOST_TOKENS).map(labels.of);
  const token = tokens.slice(selected ?? 0).slice(0, 1);
  const [piece] =
    selected === null ? largest(encoding.pieces, (each) => each.ids.length) : [panel.piece];
  const word = decoded(labels.bytesOf(piece?.text ?? "")).replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "");
  const [split] = splitCharacters(tokens);
  const unknown = tokens.filter((each) => each.kind === "unknown").slice(0, 1);
  const lossy = encoding.pieces.find((each) => each.ids.includes(unknown[0]?.id));
  /** @type {Trace} */
  const trace = { symbols: [], steps: [] };
  if (lossy && lossy.id === undefined) model.tokenize(lossy.text, trace);
  const lost = trace.steps.find((each) => each.kind === "fallback" || each.kind === "look-up");
  const lines = text.split("\n").filter(Boolean).slice(0, MOST_LINES);
  const counts = lines.map((line) => tokenizer.encode(line, data.parsesSpecials).ids.length);
  const across = tokens.filter((each) => /\p{L}[ \n.]/u.test(decoded(each.data)));
  const last = encoding.ids.slice(-1).map(labels.of);
  const [number, otherNumber] = unevenNumbers(tokens);
  const isAsWritten = text === data.text && panel.chosenLane === panel.lanes[0];
  const symbols = walk?.frame(step).symbols ?? [];
  const steps = walk?.steps.length ?? 0;
  return {
    name: tokenizer.data.name,
    size: tokenizer.data.size,
    [model.data.kind]: true,
    "byte level": tokenizer.data.byteLevel,
    "end mark": tokenizer.data.endMark || null,
    "as written": isAsWritten,
    answered: true,
    text: quotable(text),
    characters: [...text].length,
    bytes: UTF8.encode(text).length,
    count: encoding.ids.length,
    tokens: inARow(tokens),
    pieces: encoding.pieces.length,
    token: inARow(token),
    id: token.length ? String(token[0].id) : null,
    spaced: !!token[0]?.data.includes(32),
    reason: (isAsWritten && selected !== null && data.reasons[selected]) || null,
    word: quotable(word),
    letters: [...word].length || null,
    parts: inARow(piece?.ids.map(labels.of) ?? []),
    cut: (piece?.ids.length ?? 0) > 1,
    longest: inARow(largest(tokens, (each) => each.data.length)),
    last: inARow(last),
    "lone space": /^ +$/.test(decoded(last[0]?.data ?? [])),
    special: inARow(tokens.filter((each) => each.kind === "special").slice(-1)),
    unknown: inARow(unknown),
    lost: quotable(decoded(labels.bytesOf(lost?.text ?? ""))),
    "split character": split ? labelOfText(split.character).parts[0][0] : null,
    "character parts": split ? inARow(tokens.slice(split.first, split.last + 1)) : null,
    across: inARow(largest(across, (each) => each.data.length)),
    "line counts":
      counts.length > 1 ? `${counts.slice(0, -1).join(", ")} and ${counts.at(-1)}` : null,
    number: inARow(number),
    "other number": inARow(otherNumber),
    done: walk && step,
    left: walk && steps - step,
    "first step": !!walk && step === 0 && steps > 0,
    "middle step": !!walk && step > 0 && step < steps,
    "last step": !!walk && step === steps,
    symbols: inARow(symbols),
    "symbol count": walk && symbols.length,
    rule: walk && model.data.bpe?.whyFirst,
    "looked up": !!walk?.skipsMerges,
  };
}

/** @type {(caption: HTMLElement, values: Record<string, Value>) => void} */
export function fillCaption(caption, values) {
  /** @type {(name: string) => boolean} */
  const holds = (name) => {
    if (name.startsWith("not ")) return !holds(name.slice(4));
    return (values[name] ?? false) !== false;
  };
  for (const part of all("[data-needs]", caption)) {
    part.hidden = !String(part.dataset.needs).split(",").filter(Boolean).every(holds);
  }
  for (const blank of all("[data-value]", caption)) {
    const value = values[String(blank.dataset.value)];
    const { noun } = blank.dataset;
    if (typeof value === "number") {
      blank.textContent = noun ? counted(value, noun) : value.toLocaleString("en");
    } else {
      blank.replaceChildren(...phrase(Array.isArray(value) ? value : [String(value ?? "")]));
    }
  }
}
