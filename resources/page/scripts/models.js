// From a piece to its ids, with the steps on the way: the twin of engine/models.
// A negative symbol is a character with no token, and ~symbol is its code point.

import { codeAt, longestFirst, UTF8 } from "./pipeline.js";

/** @type {(byte: number) => string} */
export const hex = (byte) => byte.toString(16).toUpperCase().padStart(2, "0");

/** By itself this is WordLevel, which only looks pieces up. */
export class Model {
  /** @param {ModelData} data */
  constructor(data) {
    this.data = data;
    /** @type {Map<number, string>} */
    this.spellings = new Map();
    /** @type {Map<string, number>} */
    this.ids = new Map();
    this.longest = 0;
    for (const [firstId, spellings] of data.runs) {
      spellings.forEach((spelling, place) => {
        this.spellings.set(firstId + place, spelling);
        this.ids.set(spelling, firstId + place);
      });
    }
    for (const [spelling, id] of data.otherIds) {
      if (id === null) this.ids.delete(spelling);
      else this.ids.set(spelling, id);
    }
  }

  /** @type {(piece: string, trace?: Trace) => number[]} */
  tokenize(piece, trace) {
    const id = this.ids.get(piece) ?? null;
    trace?.steps.push({ kind: "look-up", text: piece, id });
    return [id ?? this.requireUnknown(piece)];
  }

  /** The most characters that a token has. */
  get longestToken() {
    if (!this.longest) {
      for (const text of this.ids.keys()) this.longest = Math.max(this.longest, [...text].length);
    }
    return this.longest;
  }

  /** @type {(symbol: number) => string} */
  spelling(symbol) {
    return symbol < 0 ? String.fromCodePoint(~symbol) : (this.spellings.get(symbol) ?? "");
  }

  /** @type {(values: (number | null)[]) => Map<number, number | null>} */
  byId(values) {
    return new Map([...this.spellings.keys()].map((id, place) => [id, values[place]]));
  }

  /** @type {(text: string) => number} */
  requireUnknown(text) {
    if (this.data.unknown !== null) return this.data.unknown;
    throw new RangeError(`The vocabulary has no token for “${text}”, and none for unknown text.`);
  }

  /** @type {(text: string) => number[] | null} Gives the tokens <0x..>, if they all exist. */
  fallbackIds(text) {
    if (!this.data.byteFallback) return null;
    const ids = Array.from(UTF8.encode(text), (byte) => this.ids.get(`<0x${hex(byte)}>`) ?? -1);
    return ids.includes(-1) ? null : ids;
  }

  /**
   * Turns each text into its bytes, or each run of texts into one unknown token.
   * @type {(tokens: (number | string)[], trace?: Trace) => number[]}
   */
  resolveUnknowns(tokens, trace) {
    let afterUnknown = false;
    return tokens.flatMap((token) => {
      const continuesRun = afterUnknown;
      afterUnknown = false;
      if (typeof token === "number") return token;
      const bytes = this.fallbackIds(token);
      const ids = bytes ?? [this.requireUnknown(token)];
      trace?.steps.push({ kind: "fallback", text: token, ids });
      afterUnknown = !bytes;
      return continuesRun && !bytes ? [] : ids;
    });
  }
}

/** @typedef {{rank: number, id: number}} Join */
/** @typedef {Join & {slot: number, left: number, right: number}} Pair */

/** The pairs that can merge. The best rank comes out first, and of equals the leftmost. */
class PairHeap {
  /** @type {Pair[]} */
  pairs = [];

  /** @type {(a: number, b: number) => boolean} Swaps two pairs if the first should come sooner. */
  promote(a, b) {
    const [first, second] = [this.pairs[a], this.pairs[b]];
    if (!first || (first.rank - second.rank || first.slot - second.slot) >= 0) return false;
    [this.pairs[a], this.pairs[b]] = [second, first];
    return true;
  }

  /** @type {(pair: Pair) => void} */
  push(pair) {
    let at = this.pairs.push(pair) - 1;
    while (at > 0 && this.promote(at, (at - 1) >> 1)) at = (at - 1) >> 1;
  }

  pop() {
    const [best, last] = [this.pairs[0], this.pairs.pop()];
    if (!last || !this.pairs.length) return last;
    this.pairs[0] = last;
    for (let at = 0; ; ) {
      const [left, right] = [this.pairs[2 * at + 1], this.pairs[2 * at + 2]];
      const isRight = right && (right.rank - left.rank || right.slot - left.slot) < 0;
      const child = 2 * at + (isRight ? 2 : 1);
      if (!this.promote(child, at)) return best;
      at = child;
    }
  }
}

export class Bpe extends Model {
  /** @param {ModelData} data */
  constructor(data) {
    super(data);
    this.options = data.bpe;
    const { cutMerges = [], merges = [], rankOffsets, alphabet, sentencePiece } = data.bpe;
    this.alphabet = alphabet ? new Map(alphabet) : this.ids;
    this.rankOffsets = rankOffsets && this.byId(rankOffsets);
    const userDefined = sentencePiece?.userDefined ?? [];
    this.symbolPattern = new RegExp(`${longestFirst(userDefined)}|.`, "gsu");
    this.frozen = new Set(userDefined.map((text) => this.ids.get(text)));
    this.reserved = new Set(sentencePiece?.reserved);

    /** @type {Map<number, Map<number, Join>>} By their halves. A repeated pair keeps its last. */
    this.joins = new Map();
    /** @type {(left: number, right: number, join: Join) => void} */
    const add = (left, right, join) => {
      this.joins.set(left, (this.joins.get(left) ?? new Map()).set(right, join));
    };
    for (let at = 0; at < merges.length; at += 3) {
      add(merges[at], merges[at + 1], { rank: at / 3, id: merges[at + 2] });
    }
    for (let at = 0, id = 0; at < cutMerges.length; at += 2) {
      id += cutMerges[at];
      const [text, cut] = [this.spelling(id), cutMerges[at + 1]];
      const [left, right] = [this.ids.get(text.slice(0, cut)), this.ids.get(text.slice(cut))];
      add(Number(left), Number(right), { rank: at / 2, id });
    }
  }

  /** @type {(left: number, right: number) => Join | undefined} */
  join(left, right) {
    if (this.frozen.has(left) || this.frozen.has(right)) return undefined;
    if (!this.rankOffsets) return this.joins.get(left)?.get(right);
    const id = this.ids.get(this.spelling(left) + this.spelling(right)) ?? -1;
    const offset = this.rankOffsets.get(id) ?? null;
    return offset === null ? undefined : { rank: id + offset, id };
  }

  /** @type {(piece: string, trace?: Trace) => number[]} */
  tokenize(piece, trace) {
    if (this.options.sentencePiece) {
      const merged = this.merge(this.symbols(piece), trace);
      return this.resolveUnknowns(
        merged.map((symbol) => (symbol < 0 ? this.spelling(symbol) : symbol)),
        trace,
      );
    }
    const whole = this.options.looksUpFirst ? this.ids.get(piece) : undefined;
    if (whole === undefined) return this.merge(this.symbols(piece, trace), trace);
    trace?.steps.push({ kind: "look-up", text: piece, id: whole });
    return [whole];
  }

  /** @type {(piece: string, trace?: Trace) => number[]} Gives the row that merging starts from. */
  symbols(piece, trace) {
    if (this.options.sentencePiece) {
      return Array.from(piece.matchAll(this.symbolPattern), ([text]) => {
        const id = this.ids.get(text);
        return id === undefined || this.reserved.has(id) ? ~codeAt(text) : id;
      });
    }
    const { prefix, suffix } = this.data;
    const characters = [...piece];
    const spellings = characters.map((character, at) => (at ? prefix + character : character));
    if (!this.options.separateSuffix) spellings[spellings.length - 1] += suffix;
    let symbols = spellings.map((text) => this.alphabet.get(text) ?? -1);
    if (symbols.includes(-1)) symbols = this.symbolsWithUnknowns(characters, spellings, trace);
    const mark = this.options.separateSuffix ? this.alphabet.get(suffix) : undefined;
    return mark === undefined ? symbols : [...symbols, mark];
  }

  /**
   * Follows tokenizers, where an unknown token waits for the next known character.
   * @type {(characters: string[], spellings: string[], trace?: Trace) => number[]}
   */
  symbolsWithUnknowns(characters, spellings, trace) {
    const symbols = [];
    /** @type {number[]} */
    let waiting = [];
    for (const [at, text] of spellings.entries()) {
      const id = this.ids.get(text);
      if (id !== undefined) {
        symbols.push(...waiting, id);
        waiting = [];
        continue;
      }
      let ids = this.fallbackIds(text);
      if (ids) {
        symbols.push(...ids);
      } else if (this.data.unknown !== null || this.data.refusesUnknown) {
        ids = [this.requireUnknown(characters[at])];
        if (!this.options.fusesUnknown) symbols.push(...waiting);
        waiting = ids;
      }
      trace?.steps.push({ kind: "fallback", text: characters[at], ids: ids ?? [] });
    }
    return [...symbols, ...waiting];
  }

  /**
   * Joins the best-ranked pair of neighbours, until no pair has a rank. Each symbol stays in its
   * slot and is linked to its neighbours, so that a long piece does not take quadratic time.
   * @type {(symbols: number[], trace?: Trace) => number[]}
   */
  merge(symbols, trace) {
    /** @type {(number | null)[]} Null is an emptied slot. */
    const ids = [...symbols];
    const [previous, next] = [-1, 1].map((by) => symbols.map((_, slot) => slot + by));
    const heap = new PairHeap();
    /** @type {(slot: number) => void} */
    const considerPairAt = (slot) => {
      const [left, right] = [ids[slot] ?? null, ids[next[slot]] ?? null];
      if (left === null || right === null) return;
      const join = this.join(left, right);
      if (join) heap.push({ rank: join.rank, id: join.id, slot, left, right });
    };
    if (trace) trace.symbols = symbols;
    for (const slot of symbols.keys()) considerPairAt(slot);

    for (let pair = heap.pop(); pair; pair = heap.pop()) {
      const { slot, rank, id } = pair;
      // A better pair may have taken one of the halves.
      if (ids[slot] !== pair.left || ids[next[slot]] !== pair.right) continue;
      if (trace) {
        const position = ids.slice(0, slot).filter((each) => each !== null).length;
        trace.steps.push({ kind: "merge", position, rank, id });
      }
      ids[slot] = id;
      ids[next[slot]] = null;
      next[slot] = next[next[slot]];
      previous[next[slot]] = slot;
      considerPairAt(previous[slot]);
      considerPairAt(slot);
    }
    return ids.filter((id) => id !== null);
  }
}

export class WordPiece extends Model {
  /** @type {(piece: string, trace?: Trace) => number[]} Takes the longest token that fits. */
  tokenize(piece, trace) {
    const characters = [...piece];
    const ids = [];
    for (let start = 0; start < characters.length; ) {
      let id = null;
      let end = Math.min(characters.length, start + this.longestToken);
      for (; end > start && characters.length <= this.data.longestWord; end--) {
        const text = (start ? this.data.prefix : "") + characters.slice(start, end).join("");
        id = this.ids.get(text) ?? null;
        trace?.steps.push({ kind: "attempt", start, end, text, id });
        if (id !== null) break;
      }
      if (id === null) {
        const unknown = [this.requireUnknown(piece)]; // one miss spoils the whole word
        trace?.steps.push({ kind: "fallback", text: piece, ids: unknown });
        return unknown;
      }
      ids.push(id);
      start = end;
    }
    return ids;
  }
}

export class Unigram extends Model {
  /** @param {ModelData} data */
  constructor(data) {
    super(data);
    this.scores = this.byId(data.scores);
  }

  /** @type {(piece: string, trace?: Trace) => number[]} */
  tokenize(piece, trace) {
    const characters = [...piece];
    /** @type {(number | string)[]} A run of unknown characters stands as its text. */
    const tokens = [];
    for (const { start, end, id } of this.bestPath(characters, trace)) {
      const run = typeof tokens.at(-1) === "string";
      const text = characters.slice(start, end).join("");
      if (id >= 0 && id !== this.data.unknown) tokens.push(id);
      else tokens.push(run ? tokens.pop() + text : text);
    }
    const lookedUp = tokens.map((token) => {
      if (typeof token === "number") return token;
      this.requireUnknown(token);
      return this.ids.get(token) ?? token;
    });
    return this.resolveUnknowns(lookedUp, trace);
  }

  /**
   * Finds the best path by Viterbi. A tie goes to the one whose last token is the longer.
   * @type {(characters: string[], trace?: Trace) => Edge[]}
   */
  bestPath(characters, trace) {
    /** @type {Edge[]} For each place, the last token on the best path to there. */
    const arrivals = new Array(characters.length + 1);
    for (const start of characters.keys()) {
      const stop = Math.min(characters.length, start + Math.max(this.longestToken, 1));
      for (let end = start + 1, text = ""; end <= stop; end++) {
        text += characters[end - 1];
        let id = this.ids.get(text) ?? -1;
        let score = this.scores.get(id) ?? null;
        if (score === null && end > start + 1) continue;
        if (score === null) [id, score] = [-1, this.data.unknownScore];
        const total = (arrivals[start]?.total ?? 0) + score;
        const best = !arrivals[end] || total > arrivals[end].total;
        /** @type {Edge} */
        const edge = { kind: "edge", start, end, id, score, total, best };
        if (best) arrivals[end] = edge;
        trace?.steps.push(edge);
      }
    }
    const path = [];
    for (let edge = arrivals[characters.length]; edge; edge = arrivals[edge.start]) path.push(edge);
    return path.reverse();
  }
}
