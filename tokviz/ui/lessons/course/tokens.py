"""What a token is, and what it is made of."""

import re

from tokviz.engine.common.wording import counted
from tokviz.engine.corpus.examples import examples
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.wordpiece import WordLevel
from tokviz.engine.pipeline.pre_tokenizers import Whitespace
from tokviz.engine.tokenizer.labels import Phrase, is_partial, label_of_text
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.common.untrained import untrained
from tokviz.ui.lessons.page import Page
from tokviz.ui.lessons.scene import Scene, quotable, say
from tokviz.workspace.options import InspectOptions

_SENTENCE = "The ferry was twenty minutes late, unsurprisingly."
_MOST_LINES = 6
_SCRIPTS = "a é 語 🦉"
_TRANSLATIONS = (
    "The river is quiet in the morning.\nУтром река тихая.\nΤο ποτάμι είναι ήσυχο το πρωί."
)


def _only_bytes() -> Tokenizer:
    return untrained(TrainingOptions(None)).named("no merges")


def _words() -> Tokenizer:
    """Builds a tokenizer that knows the words of the prose example, and no others."""
    known = sorted(set(re.findall(r"\w+|[^\w\s]", examples()["Prose"])))
    model = WordLevel(Vocabulary.numbered([WordLevel.unk_token, *known]))
    return Tokenizer(model, pre_tokenizers=(Whitespace(),), meta=Metadata(name="words"))


def _sizes(scene: Scene) -> str:
    return f"{counted(len(scene.text), 'character')} into {counted(len(scene.document), 'token')}"


def _cutting(scene: Scene) -> Phrase:
    return [
        "A language model does not read letters or words. A tokenizer first cuts the text into "
        f"tokens, which come from a fixed list, its vocabulary. Here it has cut {_sizes(scene)}."
    ]


def _ids(scene: Scene) -> Phrase:
    token = scene.selected
    has_space = b" " in token.data
    space = " The dot stands for a space, which is part of the token." if has_space else ""
    return say(
        "Each token has a number, its id, and the ids are all that the model gets. Of the {size} "
        "tokens in this vocabulary, {token} has the id {id}.{space}",
        size=f"{scene.tokenizer.vocab_size:,}",
        token=token,
        id=str(token.id),
        space=space,
    )


def _why_not_letters(scene: Scene) -> Phrase:
    return [
        "Why not a token for each letter? The vocabulary would be small, but texts would be long, "
        "and every token costs the model time. This vocabulary of "
        f"{scene.tokenizer.vocab_size:,} cuts {_sizes(scene)}."
    ]


def _why_not_words(scene: Scene) -> Phrase:
    opening = "Why not a token for each word? Texts would be short, but no list holds every word. "
    lost = next((each for each in scene.tokens if each.label.kind == "unknown"), None)
    if not lost and not isinstance(scene.tokenizer.model, WordLevel):
        return [opening + f"“{scene.name}” is no such list: it has parts of words too."]
    if not lost:
        return [opening + "Nothing here is unknown: try a rare word, or a typing slip."]
    return say(
        opening + "This one lacks “{word}”, so the model gets {token}, and the word is lost.",
        word=quotable(scene.text_of([lost])),
        token=lost.label,
    )


def _subwords(scene: Scene) -> Phrase:
    longest = max(scene.pieces, key=len)
    example = ", like {parts}" if len(longest) > 1 else ""
    return say(
        "Today's tokenizers take a middle way. A common word is one token, and a rare word is cut "
        f"into parts{example}. The parts are learned from text, as later lessons show. Try a "
        "sentence of your own.",
        parts=[each.label for each in longest],
    )


WHAT_A_TOKEN_IS = (
    Page("inspect", _cutting, _SENTENCE),
    Page("inspect", _ids, _SENTENCE, select="twenty", inspect=InspectOptions(show_ids=True)),
    Page("inspect", _why_not_letters, _SENTENCE, _only_bytes),
    Page("inspect", _why_not_words, _SENTENCE, _words, select="unsurprisingly"),
    Page("inspect", _subwords, _SENTENCE),
)


def _utf8(scene: Scene) -> Phrase:
    by_size = {len(char.encode()): char for char in reversed(scene.beginning) if char != " "}
    sizes = [
        f"“{label_of_text(char)}” takes {counted(size, 'byte')}"
        for size, char in sorted(by_size.items())
    ]
    return [
        f"Text is stored as bytes. In UTF-8, {', '.join(sizes) or 'a space takes 1 byte'}. The "
        "tokenizers of GPT and Llama 3 build their tokens from bytes. Others, such as BERT's and "
        "T5's, start from characters."
    ]


def _split_character(scene: Scene) -> Phrase:
    part = next((each for each in scene.tokens if is_partial(each.label.data)), None)
    lost = next((each for each in scene.tokens if each.label.kind == "unknown"), None)
    if lost and not part:
        return say(
            "This vocabulary has no token for “{text}”, and does not spell it with bytes. So the "
            "model gets {token}, and the text is lost.",
            text=quotable(scene.text_of([lost])),
            token=lost.label,
        )
    if not part:
        return ["No token here holds only a part of a character. Try a rare emoji, such as 🦉."]
    at = next(
        (at for at in range(part.start, part.end) if len(scene.tokens_of(at, at + 1)) > 1),
        part.start,
    )
    return say(
        "Common characters get tokens of their own, but a rare one does not. {character} is spread "
        "over {count}, {parts}, whose bytes are shown in hex. Only together do they make the "
        "character.",
        character=str(label_of_text(scene.text[at : at + 1])),
        count=counted(len(scene.tokens_of(at, at + 1)), "token"),
        parts=scene.tokens_of(at, at + 1),
    )


def _cost_of_scripts(scene: Scene) -> Phrase:
    opening = (
        "A vocabulary with all 256 bytes can encode any text, but not at the same cost: what was "
        "rare in its training takes more tokens. "
    )
    lines = [line.span() for line in re.finditer(".+", scene.beginning)][:_MOST_LINES]
    counts = [f"{len(scene.tokens_of(*line)):,}" for line in lines]
    if len(counts) < 2:
        return [opening + "Type one sentence in two languages, each on a line."]
    which = "These lines say the same, but" if scene.text == _TRANSLATIONS else "The first lines"
    loses = any(each.label.kind == "unknown" for each in scene.tokens)
    caveat = " But this vocabulary loses some of the text, so they seem cheaper." if loses else ""
    return [f"{opening}{which} take {', '.join(counts[:-1])} and {counts[-1]} tokens.{caveat}"]


BYTES = (
    Page("inspect", _utf8, _SCRIPTS, _only_bytes),
    Page("inspect", _split_character, _SCRIPTS, select="🦉"),
    Page("inspect", _cost_of_scripts, _TRANSLATIONS),
)
