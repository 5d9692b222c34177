// A model's steps on one piece, in words: the twin of engine/explain/walkthrough.
// Frame n shows the piece as step n finds it. One more frame shows the result.

import { counted } from "./labels.js";

/** @import { Bpe } from "./models.js" */
/** @import { Tokenizer } from "./tokenizer.js" */

const MOST_RIVALS = 4;

/** By itself this serves a model that only looks pieces up. */
export class Walkthrough {
  afterLookUp = ".";
  skipsMerges = false;

  /** @param {Tokenizer} tokenizer @param {string} piece */
  constructor(tokenizer, piece) {
    this.model = tokenizer.model;
    this.labels = tokenizer.labels;
    this.characters = [...piece];
    /** @type {Trace} */
    this.trace = { symbols: [], steps: [] };
    this.ids = this.model.tokenize(piece, this.trace);
    this.steps = this.trace.steps;
  }

  /** @type {() => Label[]} What the `start` and `end` of candidates count. */
  firstSymbols() {
    return this.characters.map(this.labels.ofSpelling);
  }

  /** @type {(index: number) => Candidate[]} Gives what has been tried up to this step. */
  candidates(_index) {
    return [];
  }

  /** @type {(index: number) => Frame} */
  frame(index) {
    const step = this.steps[index];
    if (step?.kind === "look-up" || step?.kind === "fallback") {
      const symbols = [this.labels.ofSpelling(step.text)];
      return { symbols, sentence: this.whyReplaced(step, symbols[0]), active: [0] };
    }
    return this.result(`The piece is done: it is ${counted(this.ids.length, "token")}.`);
  }

  /** @type {(sentence: string) => Frame} */
  result(sentence) {
    return { symbols: this.ids.map(this.labels.of), sentence: [sentence] };
  }

  /** @type {(step: LookUp | Fallback, subject: Label) => Phrase} */
  whyReplaced(step, subject) {
    if (step.kind === "look-up") {
      if (step.id === null) {
        return [subject, " is not in the vocabulary, so it becomes the unknown token."];
      }
      const opening = "This tokenizer looks the whole piece up first. ";
      return [opening, subject, ` is token ${step.id}${this.afterLookUp}`];
    }
    if (!step.ids.length) {
      return [subject, " has no token, and there is no unknown token, so it is dropped."];
    }
    if (step.ids.length === 1 && step.ids[0] === this.model.data.unknown) {
      const words = " cannot be spelled with this vocabulary, so it becomes ";
      return [subject, words, this.labels.of(step.ids[0]), "."];
    }
    const bytes = counted(step.ids.length, "byte");
    return [subject, ` has no token, so it falls back to its ${bytes}.`];
  }
}

/** Where the whole piece is found at once, this goes on to show what the merges would do. */
class BpeWalkthrough extends Walkthrough {
  /** @param {Tokenizer} tokenizer @param {string} piece */
  constructor(tokenizer, piece) {
    super(tokenizer, piece);
    this.bpe = /** @type {Bpe} */ (this.model);
    this.skipsMerges = this.characters.length > 1 && this.steps[0]?.kind === "look-up";
    this.afterLookUp = ", so no merge is needed.";
    if (this.skipsMerges) {
      this.afterLookUp += " The next steps show what the merges would do without the look-up.";
      this.bpe.merge(this.bpe.symbols(piece, this.trace), this.trace);
    }
  }

  firstSymbols() {
    const { symbols } = this.trace;
    return symbols.length ? symbols.map(this.labels.of) : super.firstSymbols();
  }

  /** @type {(rank?: number) => string} */
  rankLabel = (rank) => {
    if (rank === undefined) return "–";
    const score = this.bpe.options.scoresByRank?.[rank];
    return score === undefined ? `#${rank}` : String(Number(score.toPrecision(10)));
  };

  /** @type {(index: number) => Merge[]} */
  mergesBefore(index) {
    return this.steps.slice(0, index).filter((step) => step.kind === "merge");
  }

  /** @type {(index: number) => Candidate[]} The merges that no later one has used are chosen. */
  candidates(index) {
    const edges = [...this.trace.symbols.keys(), this.trace.symbols.length];
    const spans = this.mergesBefore(index).map(({ position, id, rank }) => {
      edges.splice(position + 1, 1);
      const [start, end] = edges.slice(position, position + 2);
      return { start, end, label: this.labels.of(id), note: this.rankLabel(rank) };
    });
    return spans.map((span) => {
      const at = edges.indexOf(span.start);
      return { ...span, chosen: at >= 0 && edges[at + 1] === span.end };
    });
  }

  /** @type {(index: number) => Frame} */
  frame(index) {
    const ids = [...this.trace.symbols];
    for (const { position, id } of this.mergesBefore(index)) ids.splice(position, 2, id);
    const step = this.steps[index];
    if (step?.kind === "merge") return this.mergeFrame(step, ids);
    if (!step && this.skipsMerges) return this.verdictOnMerges(ids);
    if (step || (this.steps.at(-1)?.kind ?? "merge") !== "merge") return super.frame(index);
    if (this.ids.length === 1) {
      return this.result("The whole piece is one token, so nothing is left to merge.");
    }
    const result = counted(this.ids.length, "token");
    const words = `The vocabulary has no merge for any pair that is left, so the piece is ${result}.`;
    return { ...this.result(words), gaps: this.ids.slice(1).map(() => "–") };
  }

  /** @type {(step: Merge, ids: number[]) => Frame} */
  mergeFrame({ position, rank }, ids) {
    const symbols = ids.map(this.labels.of);
    const ranks = ids.slice(1).map((right, at) => this.bpe.join(ids[at], right)?.rank);
    /** @type {(at: number) => Phrase} */
    const pairAt = (at) => [symbols[at], " + ", symbols[at + 1]];
    const ranked = [...ranks.keys()].filter((at) => ranks[at] !== undefined);

    const { orderedBy, whyFirst } = this.bpe.options;
    const figure = `${orderedBy.toLowerCase()} ${this.rankLabel(rank)}`;
    const isTie = ranks.indexOf(rank) !== ranks.lastIndexOf(rank);
    const tie = isTie ? " Among equals, the leftmost goes first." : "";
    let sentence = ["Of the neighbouring pairs, ", ...pairAt(position)];
    if (ranked.length > 1) sentence.push(` ${whyFirst} (${figure}), so it joins next.${tie}`);
    else
      sentence = [
        ...pairAt(position),
        ` is the only pair that can merge (${figure}), so it joins.`,
      ];

    /** @type {(at: number) => string} */
    const textAt = (at) => `${symbols[at].parts}\0${symbols[at + 1].parts}`.replaceAll(",", "\0");
    const placeOfPair = new Map(ranked.map((at) => [`${ids[at]} ${ids[at + 1]}`, at]));
    placeOfPair.delete(`${ids[position]} ${ids[position + 1]}`);
    const rivals = [...placeOfPair.values()]
      .sort((a, b) => Number(ranks[a]) - Number(ranks[b]) || (textAt(a) < textAt(b) ? -1 : 1))
      .slice(0, MOST_RIVALS)
      .flatMap((at, n) => [n ? ", " : "Rivals: ", ...pairAt(at), ` ${this.rankLabel(ranks[at])}`]);
    const gaps = ranks.map(this.rankLabel);
    return { symbols, sentence, active: [position, position + 1], gaps, joins: position, rivals };
  }

  /** @type {(ids: number[]) => Frame} */
  verdictOnMerges(ids) {
    const [symbols, found] = [ids.map(this.labels.of), this.labels.of(this.ids[0])];
    if (String(ids) === String(this.ids)) {
      return {
        symbols,
        sentence: ["The merges reach the same token as the look-up: ", found, "."],
      };
    }
    const sentence = [
      `Merges alone stop at ${counted(ids.length, "token")}. Only the look-up reaches `,
      found,
      `, and that one token, id ${found.id}, is what this tokenizer gives.`,
    ];
    return { symbols, sentence, gaps: ids.slice(1).map(() => "–") };
  }
}

class WordPieceWalkthrough extends Walkthrough {
  /** @type {(index: number) => Candidate[]} */
  candidates(index) {
    const attempts = this.steps.slice(0, index + 1).filter((step) => step.kind === "attempt");
    return attempts.map(({ start, end, text, id }) => {
      const chosen = id !== null;
      const { labels } = this;
      const label = chosen ? labels.of(id) : labels.ofToken(text, labels.ofSpelling(text).id);
      return { start, end, label, note: chosen ? "yes" : "no", chosen };
    });
  }

  /** @type {(index: number) => Frame} */
  frame(index) {
    if (this.steps[index]?.kind !== "attempt") return super.frame(index);
    const earlier = this.candidates(index);
    const { start, end, label, chosen } = /** @type {Candidate} */ (earlier.pop());
    const done = earlier.filter((each) => each.chosen).map((each) => each.label);
    const then = end - start > 1 ? "one character less" : "nothing more";
    const words = chosen
      ? " is the longest token that fits here, so WordPiece takes it."
      : ` is not in the vocabulary, so WordPiece tries ${then}.`;
    const symbols = [...done, label, ...this.firstSymbols().slice(end)];
    return { symbols, sentence: [label, words], active: [done.length] };
  }
}

class UnigramWalkthrough extends Walkthrough {
  edges = this.steps.filter((step) => step.kind === "edge");
  arrivals = new Map(this.edges.filter((edge) => edge.best).map((edge) => [edge.end, edge]));

  /** @type {(edge: Edge) => Label} */
  edgeLabel = ({ id, start, end }) => {
    if (id >= 0) return this.labels.of(id);
    return this.labels.ofSpelling(this.characters.slice(start, end).join(""));
  };

  /** @type {(edge?: ModelStep) => Edge[]} Gives the best path to the edge, and then the edge. */
  pathThrough(edge) {
    return edge?.kind === "edge" ? [...this.pathThrough(this.arrivals.get(edge.start)), edge] : [];
  }

  /** @type {(index: number) => Candidate[]} */
  candidates(index) {
    const path = this.pathThrough(this.steps[index] ?? this.arrivals.get(this.characters.length));
    return this.edges.slice(0, index + 1).map((edge) => ({
      start: edge.start,
      end: edge.end,
      label: this.edgeLabel(edge),
      note: edge.score.toFixed(1),
      chosen: path.includes(edge),
    }));
  }

  /** @type {(index: number) => Frame} */
  frame(index) {
    const edge = this.steps[index];
    if (!edge && this.edges.length === index) {
      const result = counted(this.ids.length, "token");
      return this.result(
        `No other way to cover the piece scores more than this one, in ${result}.`,
      );
    }
    if (edge?.kind !== "edge") return super.frame(index);
    const path = this.pathThrough(edge).map(this.edgeLabel);
    const verdict = edge.best
      ? "the best path to here so far"
      : "no better than an earlier path to here";
    const total = edge.start
      ? `. With the tokens before it, the total is ${edge.total.toFixed(2)}`
      : "";
    return {
      symbols: [...path, ...this.firstSymbols().slice(edge.end)],
      sentence: [this.edgeLabel(edge), ` scores ${edge.score.toFixed(2)}${total}: ${verdict}.`],
      active: [path.length - 1],
    };
  }
}

const WALKTHROUGHS = {
  BPE: BpeWalkthrough,
  WordPiece: WordPieceWalkthrough,
  Unigram: UnigramWalkthrough,
  WordLevel: Walkthrough,
};

/** @type {(tokenizer: Tokenizer, piece: string) => Walkthrough} */
export function walkThrough(tokenizer, piece) {
  return new WALKTHROUGHS[tokenizer.data.model.kind](tokenizer, piece);
}
