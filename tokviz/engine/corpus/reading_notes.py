"""What a reader chose, guessed or left out. Notes of one kind are told together."""

from collections import Counter, defaultdict

from tokviz.engine.common.wording import counted, first_few
from tokviz.engine.corpus.tables.base import RecordTable
from tokviz.engine.files.decoding import Decoder

_MOST_NAMED = 5


class ReadingNotes:
    def __init__(self) -> None:
        self._examples = defaultdict[tuple[str, str], list[str]](list)
        self._counts = Counter[tuple[str, str]]()

    def add(self, sentence: str, example: str, noun: str = "file") -> None:
        """Notes one case.

        In the sentence, `{names}` stands for the first few examples and `{count}` for all.
        """
        self._counts[sentence, noun] += 1
        if len(examples := self._examples[sentence, noun]) <= _MOST_NAMED:
            examples.append(example)

    def add_decoding(self, decoder: Decoder, name: str) -> None:
        if decoder.guessed:
            self.add(
                f"Not UTF-8, and read as {decoder.encoding}, which is a guess: {{names}}.", name
            )
        if decoder.replaced:
            self.add(f"Bytes that are not {decoder.encoding} became U+FFFD in {{names}}.", name)

    def add_table(self, table: RecordTable, name: str) -> None:
        if note := table.note():
            self.add(note, name)

    def sentences(self) -> list[str]:
        """Words the notes.

        Those on what was left out come first, as a narrow window shows only one.
        """
        kinds = sorted(self._counts, key=lambda kind: "{count}" not in kind[0])
        return [self._sentence(sentence, noun) for sentence, noun in kinds]

    def _sentence(self, sentence: str, noun: str) -> str:
        count = counted(self._counts[sentence, noun], noun)
        names = first_few(self._examples[sentence, noun], _MOST_NAMED)
        if "{count}" not in sentence and self._counts[sentence, noun] > _MOST_NAMED:
            names += f" ({count})"
        return sentence.replace("{count}", count).replace("{names}", names)
