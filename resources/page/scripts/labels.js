// How a token is shown: the twin of engine/tokenizer/labels.py. No id depends on this file.

import { hex } from "./models.js";
import { BYTE_ALPHABET, codeAt, UTF8 } from "./pipeline.js";

/** @import { Model } from "./models.js" */

/** @type {Record<string, string>} */
const PLACEHOLDERS = { " ": "·", "\n": "↵", "\t": "→", "\r": "␍" };
const UNSEEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
const MOST_CHARACTERS = 120;
const BYTE_OF_LETTER = new Map(BYTE_ALPHABET.map((letter, byte) => [letter, byte]));
const DECODER = new TextDecoder("utf-8", { ignoreBOM: true });

/** @type {(data: number[]) => string} */
export const decoded = (data) => DECODER.decode(new Uint8Array(data));

/** @type {(number: number, noun: string) => string} */
export function counted(number, noun) {
  return number === 1 ? `1 ${noun}` : `${number.toLocaleString("en")} ${noun}s`;
}

/** @type {(data: number[], at: number) => string | null} Gives the whole character here. */
export function characterAt(data, at) {
  if (data[at] < 0x80) return String.fromCharCode(data[at]);
  const bytes = data.slice(at, at + Math.clz32(~(data[at] << 24))); // its leading ones count them
  const text = decoded(bytes);
  return String(UTF8.encode(text)) === String(bytes) ? text : null;
}

/** @type {(character: string, isFirst: boolean) => Part} */
function partOf(character, isFirst) {
  if (Object.hasOwn(PLACEHOLDERS, character)) return [PLACEHOLDERS[character], "faint"];
  if (UNSEEN.test(character)) return [`U+${hex(codeAt(character)).padStart(4, "0")}`, "code"];
  return [isFirst && /\p{M}/u.test(character) ? `◌${character}` : character, "text"];
}

/** @type {(data: number[], kind?: string, id?: number) => Label} */
function labelOfBytes(data, kind = "normal", id = 0) {
  /** @type {Part[]} */
  const parts = [];
  for (let at = 0, shown = 0; at < data.length && shown <= MOST_CHARACTERS; shown++) {
    const character = characterAt(data, at);
    /** @type {Part} */
    let part = character === null ? [hex(data[at]), "code"] : partOf(character, at === 0);
    if (shown === MOST_CHARACTERS) part = ["…", "faint"];
    const last = parts.at(-1);
    if (last?.[1] === part[1] && part[1] !== "code") last[0] += part[0];
    else parts.push(part);
    at += character === null ? 1 : UTF8.encode(character).length;
  }
  return { parts, data, kind, id };
}

/** @type {(text: string, kind?: string, id?: number) => Label} */
export const labelOfText = (text, kind, id) => labelOfBytes([...UTF8.encode(text)], kind, id);

/**
 * Finds the characters whose bytes lie in several tokens, with the first and the last of those.
 * @type {(labels: Label[]) => {character: string, first: number, last: number}[]}
 */
export function splitCharacters(labels) {
  const found = [];
  /** @type {number[]} */
  let pending = [];
  let first = 0;
  for (const [token, label] of labels.entries()) {
    for (const [text, style] of label.parts) {
      const byte = style === "code" && text.length === 2 ? Number.parseInt(text, 16) : 0;
      if (byte >= 0xc0) [pending, first] = [[byte], token];
      else pending = byte && pending.length ? [...pending, byte] : [];
      const character = pending.length > 1 && characterAt(pending, 0);
      if (character) {
        found.push({ character, first, last: token });
        pending = [];
      }
    }
  }
  return found;
}

/** The labels of one tokenizer, made on demand. */
export class Labels {
  /** @param {TokenizerData} data @param {Model} model */
  constructor(data, model) {
    this.data = data;
    this.model = model;
    /** @type {Map<number, Label>} */
    this.made = new Map();
    for (const [id, content, special] of data.added) {
      this.made.set(id, labelOfText(content, special ? "special" : "added", id));
    }
    const { unknown } = data.model;
    if (unknown !== null && !data.byteLevel) {
      this.made.set(unknown, labelOfText(model.spelling(unknown), "unknown", unknown));
    }
  }

  /** @type {(symbol: number) => Label} Labels an id, or a character with no token. */
  of = (symbol) => {
    const spelling = this.model.spelling(symbol);
    if (symbol < 0) return this.ofSpelling(spelling);
    let label = this.made.get(symbol);
    if (!label) {
      const byte = this.data.model.byteFallback && /^<0x([0-9A-Fa-f]{2})>$/.exec(spelling);
      if (byte) label = labelOfBytes([Number.parseInt(byte[1], 16)], "normal", symbol);
      else label = this.ofToken(spelling, symbol);
      this.made.set(symbol, label);
    }
    return label;
  };

  /** @type {(spelling: string) => number[]} */
  bytesOf(spelling) {
    if (this.data.byteLevel) {
      const bytes = Array.from(spelling, (letter) => BYTE_OF_LETTER.get(letter) ?? -1);
      return bytes.includes(-1) ? [...UTF8.encode(spelling)] : bytes;
    }
    return [...UTF8.encode(this.data.marksSpaces ? spelling.replaceAll("▁", " ") : spelling)];
  }

  /** @type {(spelling: string) => Label} Labels a text that need not be a token. */
  ofSpelling = (spelling) => {
    const colour = [...spelling].slice(0, 64).reduce((sum, each) => sum + codeAt(each), 0);
    return labelOfBytes(this.bytesOf(spelling), "normal", colour);
  };

  /** @type {(spelling: string, id: number) => Label} Sets marks such as ## and </w> apart. */
  ofToken(spelling, id) {
    const { prefix, suffix } = this.data.model;
    const hasPrefix = prefix && spelling.startsWith(prefix) && spelling !== prefix;
    const rest = hasPrefix ? spelling.slice(prefix.length) : spelling;
    const hasSuffix = suffix && rest.endsWith(suffix);
    const isOnlyMark = rest === suffix;
    const core = hasSuffix && !isOnlyMark ? rest.slice(0, -suffix.length) : rest;
    const label = labelOfBytes(this.bytesOf(core), "normal", id);
    if (hasSuffix && isOnlyMark) label.parts = [];
    if (hasPrefix) label.parts.unshift([prefix, "faint"]);
    if (hasSuffix) label.parts.push([this.data.endMark, "faint"]);
    return label;
  }
}
