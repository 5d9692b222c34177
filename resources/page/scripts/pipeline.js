// From a text to the pieces that the model is given: the twin of engine/pipeline.
// Which character belongs to which class comes with the tokenizer, and never from the browser.

// Unicode's White_Space, which is not quite JavaScript's \s.
const WHITESPACE = /[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;
export const UTF8 = new TextEncoder();

/** GPT-2's visible character for each byte. */
export const BYTE_ALPHABET = (() => {
  let spare = 0x100;
  return Array.from({ length: 256 }, (_, byte) => {
    const isVisible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte !== 0xad);
    return String.fromCodePoint(isVisible ? byte : spare++);
  });
})();

/** @type {(text: string, at?: number) => number} */
export const codeAt = (text, at = 0) => text.codePointAt(at) ?? 0;

/** @type {(text: string, at: number) => number} Gives the place after this character. */
const after = (text, at) => at + (codeAt(text, at) > 0xffff ? 2 : 1);

/** @type {(firsts: number[], code: number) => number} Finds the range that holds a code point. */
function rangeOf(firsts, code) {
  let [low, high] = [0, firsts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (firsts[middle] <= code) low = middle;
    else high = middle;
  }
  return low;
}

/** @type {(dfa: Dfa, text: string, start: number) => number} Gives `start` for no match. */
function matchEnd(dfa, text, start) {
  let [state, end] = [dfa.start, start];
  for (let at = start; at < text.length; at = after(text, at)) {
    const move = dfa.moves[state + dfa.classes[rangeOf(dfa.firsts, codeAt(text, at))]];
    if (move & 1) end = at;
    state = move >> 1;
    if (state === 0) return end;
  }
  return dfa.moves[state] & 1 ? text.length : end;
}

/**
 * Yields each match, and each character between the matches, as its start, its end and 1 or 0.
 * @type {(dfa: Dfa, text: string) => Generator<[number, number, number]>}
 */
function* matchesAndGaps(dfa, text) {
  for (let at = 0; at < text.length; ) {
    const end = matchEnd(dfa, text, at);
    const following = end > at ? end : after(text, at);
    yield [at, following, Number(end > at)];
    at = following;
  }
}

/** @type {(piece: Piece, start: number, end: number) => Piece} */
function slice(piece, start, end) {
  return { text: piece.text.slice(start, end), opens: piece.opens && start === 0 };
}

/** @type {(step: StepData & {kind: "split"}, piece: Piece) => Piece[]} */
function split({ dfa, keeps, joins }, piece) {
  const spans = [];
  let afterMatch = 0;
  for (const [start, end, isMatch] of matchesAndGaps(dfa, piece.text)) {
    if (keeps[isMatch]) {
      if (spans.length && joins[2 * afterMatch + isMatch]) spans[spans.length - 1][1] = end;
      else spans.push([start, end]);
    }
    afterMatch = isMatch;
  }
  return spans.map(([start, end]) => slice(piece, start, end));
}

/** @type {(spellings: string[]) => string} A pattern for the longest of these that fits. */
export function longestFirst(spellings) {
  const ordered = spellings.filter(Boolean).sort((a, b) => b.length - a.length);
  return ordered.map((each) => each.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|") || "(?!)";
}

/** @typedef {(piece: Piece, parsesSpecials: boolean) => Piece[]} Step */

/** @type {(step: StepData & {kind: "added"}) => Step} */
function addedTokenStep({ tokens, wordCharacter }) {
  const bySpelling = new Map(tokens.map((token) => [token.spelling, token]));
  const pattern = new RegExp(longestFirst([...bySpelling.keys()]), "gu");
  /** @type {(character?: string) => boolean} */
  const isInWord = (character = "") => !!wordCharacter && matchEnd(wordCharacter, character, 0) > 0;

  return (piece, parsesSpecials) => {
    const { text } = piece;
    const pieces = [];
    let [done, copied] = [0, 0];
    for (const match of text.matchAll(pattern)) {
      const token = /** @type {AddedToken} */ (bySpelling.get(match[0]));
      let [start, end] = [match.index, match.index + match[0].length];
      if (token.special && !parsesSpecials) continue;
      const before = [...text.slice(Math.max(start - 2, 0), start)].pop();
      if (token.singleWord && (isInWord(before) || isInWord(text.slice(end, end + 2)))) continue;
      if (token.lstrip) start = Math.max(start, done);
      while (token.lstrip && start > done && WHITESPACE.test(text[start - 1])) start--;
      while (token.rstrip && end < text.length && WHITESPACE.test(text[end])) end++;
      if (start < end) {
        pieces.push(slice(piece, copied, start), { ...slice(piece, start, end), id: token.id });
        copied = end;
      }
      done = end;
    }
    return [...pieces, slice(piece, copied, text.length)];
  };
}

/** @type {(edges: number[]) => string} Writes ranges of code points as a character class. */
function characterClass(edges) {
  /** @type {(code: number) => string} */
  const written = (code) => `\\u{${code.toString(16)}}`;
  return `[${edges.map((edge, n) => (n % 2 ? `-${written(edge - 1)}` : written(edge))).join("")}]`;
}

/** @type {(text: string, left: boolean, right: boolean) => string} */
function stripped(text, left, right) {
  let [start, end] = [0, text.length];
  while (left && start < end && WHITESPACE.test(text[start])) start++;
  while (right && start < end && WHITESPACE.test(text[end - 1])) end--;
  return text.slice(start, end);
}

/** @type {(text: string) => string} A lone space comes so often that it skips the encoder. */
function spelledAsBytes(text) {
  if (text === " ") return BYTE_ALPHABET[0x20];
  return Array.from(UTF8.encode(text), (byte) => BYTE_ALPHABET[byte]).join("");
}

/** @type {(step: Exclude<StepData, {kind: "added" | "split"}>) => (piece: Piece) => string} */
function rewriting(step) {
  switch (step.kind) {
    case "replace":
      return ({ text }) =>
        Array.from(matchesAndGaps(step.dfa, text), ([start, end, isMatch]) =>
          isMatch ? step.content : text.slice(start, end),
        ).join("");
    case "characters":
      return ({ text }) =>
        text.replace(/./gsu, (each) => step.rules[rangeOf(step.firsts, codeAt(each))].join(each));
    case "form": {
      // The browser sees only characters of Unicode 9, whose forms no later version may change.
      const known = `${characterClass(step.bases)}?${characterClass(step.changes)}+`;
      const pattern = new RegExp(known, "gu");
      return ({ text }) => text.replace(pattern, (each) => each.normalize(step.form));
    }
    case "prepend":
      return ({ text, opens }) => {
        const isThere = step.unlessThere && text.startsWith(step.prefix);
        return isThere || (step.openingOnly && !opens) ? text : step.prefix + text;
      };
    case "strip":
      return ({ text }) => stripped(text, step.left, step.right);
    case "bytes":
      // Visible ASCII stands for itself.
      return ({ text }) => text.replace(/[^!-~]+/g, spelledAsBytes);
  }
}

/** @type {(step: StepData) => Step} */
export function stepOf(step) {
  if (step.kind === "added") return addedTokenStep(step);
  if (step.kind === "split") return (piece) => split(step, piece);
  const rewrite = rewriting(step);
  return (piece) => [{ text: rewrite(piece), opens: piece.opens }];
}
