// What report/pages/tokenizer_data.py writes into a page, and what the scripts pass around.

/** As in engine/kernel/splitting.py, with the classes as ranges of code points. */
type Dfa = { firsts: number[]; classes: number[]; moves: number[]; start: number };

type AddedToken = {
  id: number;
  spelling: string;
  singleWord: boolean;
  lstrip: boolean;
  rstrip: boolean;
  special: boolean;
};

type StepData =
  | { kind: "added"; tokens: AddedToken[]; wordCharacter: Dfa | null }
  | { kind: "split"; dfa: Dfa; keeps: boolean[]; joins: boolean[] }
  | { kind: "replace"; dfa: Dfa; content: string }
  // Each rule is the text around the copies of a character: ["", ""] keeps it, and [""] drops it.
  | { kind: "characters"; firsts: number[]; rules: string[][] }
  | { kind: "form"; form: string; bases: number[]; changes: number[] }
  | { kind: "prepend"; prefix: string; unlessThere: boolean; openingOnly: boolean }
  | { kind: "strip"; left: boolean; right: boolean }
  | { kind: "bytes" };

type ModelData = {
  kind: "BPE" | "WordPiece" | "Unigram" | "WordLevel";
  runs: [firstId: number, spellings: string[]][];
  otherIds: [spelling: string, id: number | null][]; // where the runs give a spelling another id
  unknown: number | null;
  refusesUnknown: boolean;
  byteFallback: boolean;
  prefix: string;
  suffix: string;
  longestWord: number;
  scores: (number | null)[]; // Unigram's, in the order of the runs
  unknownScore: number;
  bpe: BpeData;
};

type BpeData = {
  // For each merge, how far its token's id is from the last one's, and where its halves meet.
  cutMerges?: number[];
  merges?: number[]; // or else the ids of its halves and its token
  rankOffsets?: (number | null)[]; // or else each token's rank less its id, in the order of the runs
  scoresByRank?: number[];
  orderedBy: string;
  whyFirst: string;
  looksUpFirst: boolean;
  fusesUnknown: boolean;
  separateSuffix: boolean;
  alphabet: [string, number][] | null;
  sentencePiece: { userDefined: string[]; reserved: number[] } | null;
};

type TokenizerData = {
  name: string;
  size: number;
  stages: { title: string; steps: StepData[] }[];
  model: ModelData;
  added: [id: number, content: string, special: boolean][];
  splitsSpecials: boolean;
  byteLevel: boolean;
  marksSpaces: boolean;
  endMark: string;
};

/** A text for the model, or an added token. `opens` says that the whole text begins with it. */
type Piece = { text: string; opens: boolean; id?: number };
type EncodedPiece = Piece & { ids: number[] };
type Encoding = { pieces: EncodedPiece[]; ids: number[]; stages: Piece[][] };

// As in engine/models/trace.py.
type Merge = { kind: "merge"; position: number; rank: number; id: number };
type LookUp = { kind: "look-up"; text: string; id: number | null };
type Fallback = { kind: "fallback"; text: string; ids: number[] };
type Attempt = { kind: "attempt"; start: number; end: number; text: string; id: number | null };
type Edge = {
  kind: "edge";
  start: number;
  end: number;
  id: number;
  score: number;
  total: number;
  best: boolean;
};
type ModelStep = Merge | LookUp | Fallback | Attempt | Edge;
type Trace = { symbols: number[]; steps: ModelStep[] };

// As in engine/tokenizer/labels.py and engine/explain/walkthrough/base.py.
type Part = [text: string, style: "text" | "faint" | "code"];
type Label = { parts: Part[]; data: number[]; kind: string; id: number };
type Phrase = (string | Label)[];
type Frame = {
  symbols: Label[];
  sentence: Phrase;
  active?: number[];
  gaps?: string[];
  joins?: number;
  rivals?: Phrase;
};
type Candidate = { start: number; end: number; label: Label; note: string; chosen: boolean };

/** What a caption can quote or ask about. Null and false say that there is no such thing. */
type Value = number | string | Phrase | boolean | null;

/** One text box with its tokens, as report/pages/live.py describes it. */
type PanelData = {
  text: string;
  tokenizers: number[];
  parsesSpecials: boolean;
  selected: number | null; // a token of the first tokenizer
  showsSteps: boolean;
  steps: number[]; // as a lesson's page gives them
  reasons: Phrase[]; // why each token of the text starts where it does, if the caption says so
};
