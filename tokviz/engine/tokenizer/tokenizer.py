"""A tokenizer: five stages on the way to ids, and decoders for the way back."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any, get_args

import numpy as np

from tokviz.engine.common.arrays import distinct, lengths, runs, starts_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.models.base import Model
from tokviz.engine.models.bpe import BPE
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline import normalizers as normalizing
from tokviz.engine.pipeline.added_tokens import AddedToken, AddedTokenMatcher, Specials
from tokviz.engine.pipeline.columns import ADDED, CONTINUES, Columns
from tokviz.engine.pipeline.decoders import Decoder
from tokviz.engine.pipeline.pieces import Pieces, spans_of
from tokviz.engine.pipeline.post_processors import PostProcessor, ProcessingOptions
from tokviz.engine.pipeline.pre_tokenizers import MarkedWords
from tokviz.engine.pipeline.steps import Cut, Stage, Step
from tokviz.engine.tokenizer.metadata import Metadata

TEXT = -1  # stands for the text while the post-processors are asked what they put around it


@dataclass(frozen=True)
class EncodeOptions:
    """The two switches that bear on a text's ids."""

    add_special_tokens: bool = True  # let the post-processors put tokens around the text
    specials: Specials = "parse"  # what the spelling of a special token in the text becomes


DEFAULT_OPTIONS = EncodeOptions()
NOTHING_ADDED = EncodeOptions(add_special_tokens=False)


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """Texts must be free of lone surrogates; see `unicode.replace_surrogates`."""

    model: Model
    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[Stage, ...] = ()
    pre_tokenizers: tuple[Stage, ...] = ()
    post_processors: tuple[PostProcessor, ...] = ()
    decoders: tuple[Decoder, ...] | None = None  # None joins the tokens with spaces
    meta: Metadata = field(default_factory=Metadata)

    def __getstate__(self) -> dict[str, object]:
        """Pickles only the stages, since what is derived is cheaper to make again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def warm_up(self) -> Iterator[object]:
        """Builds the tables that encoding needs, one for each turn, so that a caller can pause."""
        yield from self.model.warm_up()
        yield self.spellings, self.highest_id
        with suppress(TokvizError):
            yield self.plain_ids("ab", EncodeOptions(False, "plain"))

    def with_notes(self, *notes: str) -> "Tokenizer":
        return self.with_metadata(notes=self.meta.notes + notes)

    def with_metadata(self, **changes: Any) -> "Tokenizer":
        """Gives a copy with these fields of the metadata changed."""
        return replace(self, meta=replace(self.meta, **changes))

    def named(self, name: str) -> "Tokenizer":
        return self.with_metadata(name=name)

    def with_added_token(self, token: AddedToken) -> "Tokenizer":
        """Adds a token. A spelling that has an id keeps it, and a new one gets the next id."""
        token_id = self.token_to_id(token.content)
        if token_id is None:
            token_id = self.highest_id + 1
        added = self.added_by_id | {token_id: replace(token, id=token_id)}
        return replace(self, added_tokens=tuple(added.values()))

    def with_special_tokens(self, spellings: Iterable[str]) -> "Tokenizer":
        result = self
        for text in spellings:
            result = result.with_added_token(result.as_special(text))
        return result

    def as_special(self, text: str) -> AddedToken:
        """Gives the entry that makes this spelling special.

        One that is added already keeps its flags.
        """
        known = next((t for t in self.added_tokens if t.content == text), AddedToken(0, text))
        return replace(known, special=True)

    # The vocabulary

    @cached_property
    def added_by_id(self) -> dict[int, AddedToken]:
        return {token.id: token for token in self.added_tokens}

    @cached_property
    def spellings(self) -> dict[int, str]:
        """Spells every id. As in tokenizers, a `normalized` added token is normalized first."""
        return self.model.vocab.spellings | {
            token.id: self.normalize(token.content) if token.normalized else token.content
            for token in self.added_tokens
        }

    @cached_property
    def _added_ids(self) -> dict[str, int]:
        return {token.content: token.id for token in self.added_tokens}

    @cached_property
    def vocab_size(self) -> int:
        known = self.model.vocab.ids
        return len(self.model.vocab) + sum(
            known.get(t.content) != t.id for t in self.added_by_id.values()
        )

    @cached_property
    def highest_id(self) -> int:
        return max(chain(self.model.vocab.spellings, self.added_by_id), default=-1)

    def token_to_id(self, token: str) -> int | None:
        return self._added_ids.get(token, self.model.vocab.ids.get(token))

    def has_id(self, token_id: int) -> bool:
        return token_id in self.model.vocab.spellings or token_id in self.added_by_id

    def spell(self, token_id: int) -> str:
        """Spells an id. One with no token, which a post-processor can insert, is empty."""
        return self.spellings.get(token_id, "")

    @cached_property
    def steps(self) -> list[Step]:
        return [step for stage in self.normalizers + self.pre_tokenizers for step in stage.steps]

    @property
    def cuts(self) -> list[Cut]:
        return [step for step in self.steps if isinstance(step, Cut)]

    @cached_property
    def is_byte_level(self) -> bool:
        return any(isinstance(step, normalizing.ByteLevel) for step in self.steps)

    @property
    def bpe(self) -> BPE | None:
        """Gives the model if it is BPE, which alone can be trained further or cut down."""
        return self.model if isinstance(self.model, BPE) else None

    @property
    def summary(self) -> str:
        kind = f"byte-level {self.model.kind}" if self.is_byte_level else self.model.kind
        return f"{kind} · {self.vocab_size:,} tokens"

    # Encoding

    def encode(
        self,
        text: str,
        pair: str | None = None,
        *,
        add_special_tokens: bool = True,
        specials: Specials = "parse",
        locate: bool = False,
    ) -> Columns:
        """Encodes one text or two by the plain loop. The tokens have offsets only with `locate`."""
        texts = [text] if pair is None else [text, pair]
        parts = [
            self.tokenize(self.split(each, specials, locate=locate), type_id)
            for type_id, each in enumerate(texts)
        ]
        return self.post_process(parts, add_special_tokens=add_special_tokens, locate=locate)

    def plain_ids(self, text: str, options: EncodeOptions) -> list[int]:
        """Gives the ids by the plain loop, which is the quicker way for a short text."""
        ids = self.split(text, options.specials).ids(self.model.ids)
        around = self._around[options.add_special_tokens]
        return [token_id for each in around for token_id in (ids if each == TEXT else [each])]

    @cached_property
    def _around(self) -> list[list[int]]:
        return [self.wrap([TEXT], add_special_tokens=add) for add in (False, True)]

    def surroundings(self, add_special_tokens: bool = True) -> tuple[list[int], list[int]] | None:
        """Gives the ids put before a text and after it, or None if it is repeated or dropped."""
        around = self._around[add_special_tokens]
        if around.count(TEXT) != 1:
            return None
        return around[: around.index(TEXT)], around[around.index(TEXT) + 1 :]

    def post_process(
        self, parts: list[Columns], *, add_special_tokens: bool, locate: bool
    ) -> Columns:
        request = ProcessingOptions(add_special_tokens, self.spell if locate else None)
        for processor in self.post_processors:
            parts = processor.process(parts, request)
        return Columns.joined(parts)

    def wrap(self, ids: list[int], *, add_special_tokens: bool = True) -> list[int]:
        """Gives the ids with whatever the post-processors put around one text."""
        parts = [Columns.inserted(ids, 0)]
        whole = self.post_process(parts, add_special_tokens=add_special_tokens, locate=False)
        wrapped: list[int] = whole.ids.tolist()
        return wrapped

    def normalize(self, text: str) -> str:
        return "".join(Pieces.of(text, track=False).through(self.normalizers).texts)

    def split(
        self,
        text: str,
        specials: Specials = "parse",
        *,
        locate: bool = False,
        within: Sequence[Span] | None = None,
    ) -> Pieces:
        """Gives the pieces that the model is given."""
        stages = self.stages(text, specials, locate=locate, within=within)
        _, pieces = deque(stages, maxlen=1).pop()
        return pieces

    def stages(
        self, text: str, specials: Specials, *, locate: bool, within: Sequence[Span] | None = None
    ) -> Iterator[tuple[Stage | AddedTokenMatcher, Pieces]]:
        """Yields each stage before the model, with the pieces that it leaves.

        Given `within`, the policy holds only there, and special tokens elsewhere are parsed.
        """
        pieces = Pieces.of(text, track=locate or within is not None or self.treats_opening_apart)
        for stage in self.stages_before_model:
            pieces = self.apply(stage, pieces, specials, within)
            yield stage, pieces

    def apply(
        self,
        stage: Stage | AddedTokenMatcher,
        pieces: Pieces,
        specials: Specials,
        within: Sequence[Span] | None = None,
    ) -> Pieces:
        """Runs one of the stages before the model."""
        if not isinstance(stage, AddedTokenMatcher):
            return pieces.through([stage])
        if specials not in get_args(Specials):
            raise TokvizError(
                f'specials must be "parse", "plain" or "raise", not {quoted(specials)}.'
            )
        if self.meta.split_special_tokens and specials != "raise":
            specials, within = "plain", None  # in transformers, a template's markers are split too
        return pieces.without_added(stage, specials, within)

    @cached_property
    def treats_opening_apart(self) -> bool:
        """Tells whether a step must know where the text began, which takes the origins."""
        return any(step.opening_only for step in self.steps)

    @cached_property
    def stages_before_model(self) -> list[Stage | AddedTokenMatcher]:
        raw = AddedTokenMatcher({t.content: t for t in self.added_tokens if not t.normalized})
        late = AddedTokenMatcher(
            {self.spellings[t.id]: t for t in self.added_tokens if t.normalized}
        )
        stages: list[Stage | AddedTokenMatcher] = [
            raw,
            *self.normalizers,
            *([late] if late.by_spelling else []),
            *self.pre_tokenizers,
        ]
        if not self.cuts and self.model.word_mark:
            stages.append(MarkedWords.before(self.model.word_mark))
        return stages

    def tokenize(self, pieces: Pieces, type_id: int = 0) -> Columns:
        """Runs the model once on each distinct piece, and copies its tokens to the repeats."""
        texts, which = distinct(pieces.texts)
        piece_ids, starts, ends, sizes = self.model.tokenize_all(texts)
        counts = sizes[which]
        rows = runs(starts_of(sizes)[which], counts)
        ids, opens = piece_ids[rows].astype(np.int64, copy=False), np.full(len(rows), CONTINUES)
        firsts = starts_of(counts)
        opens[firsts[counts > 0]] = which[counts > 0]
        added = firsts[which == texts.index("")] if pieces.found else firsts[:0]
        ids[added], opens[added] = [found.token.id for found in pieces.found], ADDED
        offsets = np.zeros((len(ids), 2), np.int64)
        surfaces = {}
        if pieces.origins is not None:
            base = starts_of(lengths(texts)[which]).repeat(counts)
            starts, ends, plain = base + starts[rows], base + ends[rows], opens != ADDED
            offsets[plain, 0] = pieces.origins[starts[plain], 0]
            offsets[plain, 1] = pieces.origins[ends[plain] - 1, 1]
            offsets[added] = spans_of(pieces.found)
            surfaces = dict(zip(added.tolist(), (f.text for f in pieces.found), strict=True))
            if self.model.unknowns_keep_their_text:
                whole = "".join(pieces.texts)
                unknown = np.flatnonzero(plain & (ids == self.model.unk_id)).tolist()
                surfaces |= {at: whole[starts[at] : ends[at]] for at in unknown}
        return Columns(ids, np.full(len(ids), type_id), offsets, opens, texts, surfaces)

    # Decoding

    def decode(
        self, ids: Iterable[int], *, skip_special_tokens: bool = False, lossless: bool = False
    ) -> str:
        """Gives the text. With `lossless`, bytes that are not UTF-8 become surrogate escapes."""
        try:
            tokens = list(map(self.spellings.__getitem__, ids))
        except KeyError as error:
            raise TokvizError(
                f"{self.meta.name} has no token with the id {quoted(error.args[0])}. Its ids go "
                f"up to {self.highest_id}; check that these came from it."
            ) from None
        if skip_special_tokens:
            special = {token.content for token in self.added_tokens if token.special}
            tokens = [token for token in tokens if token not in special]
        if self.decoders is None:
            return " ".join(tokens)
        for decoder in self.decoders:
            tokens = decoder.decode(tokens, lossless=lossless)
        return "".join(tokens)

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        return self.decode(ids, lossless=True).encode(errors="surrogateescape")
