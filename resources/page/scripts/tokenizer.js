// The stages and the model together: the twin of engine/tokenizer/tokenizer.py.

import { Labels } from "./labels.js";
import { Bpe, Model, Unigram, WordPiece } from "./models.js";
import { stepOf } from "./pipeline.js";

const MODELS = { BPE: Bpe, WordPiece, Unigram, WordLevel: Model };
const CACHED_PIECES = 20_000;

export class Tokenizer {
  /** @param {TokenizerData} data */
  constructor(data) {
    this.data = data;
    this.stages = data.stages.map((stage) => stage.steps.map(stepOf));
    this.model = new MODELS[data.model.kind](data.model);
    this.labels = new Labels(data, this.model);
    /** @type {Map<string, number[]>} */
    this.cache = new Map();
  }

  /** @type {(text: string, parsesSpecials: boolean) => Piece[][]} Gives what each stage leaves. */
  split(text, parsesSpecials) {
    const parses = parsesSpecials && !this.data.splitsSpecials;
    /** @type {Piece[]} UTF-8 cannot hold a lone surrogate. */
    let pieces = text ? [{ text: text.replace(/\p{Cs}/gu, "\ufffd"), opens: true }] : [];
    return this.stages.map((steps) => {
      for (const step of steps) {
        pieces = pieces
          .flatMap((piece) => (piece.id === undefined ? step(piece, parses) : piece))
          .filter((piece) => piece.text);
      }
      return pieces;
    });
  }

  /** @type {(text: string, parsesSpecials?: boolean) => Encoding} Adds nothing around the text. */
  encode(text, parsesSpecials = true) {
    if (this.cache.size > CACHED_PIECES) this.cache.clear();
    const stages = this.split(text, parsesSpecials);
    const pieces = stages[stages.length - 1].map(({ text, opens, id }) => {
      if (id !== undefined) return { text, opens, id, ids: [id] };
      const ids = this.cache.get(text) ?? this.model.tokenize(text);
      this.cache.set(text, ids);
      return { text, opens, ids };
    });
    return { stages, pieces, ids: pieces.flatMap((piece) => piece.ids) };
  }
}
