"""One page of a lesson: how to set the real views up, and what to say about them."""

from collections.abc import Callable
from typing import NamedTuple

from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer.labels import Phrase
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import MODEL_TITLES, ReplayOptions, TrainingOptions
from tokviz.engine.training.run import learn
from tokviz.ui.lessons.scene import Scene
from tokviz.workspace.options import InspectOptions, MergesOptions, TrainViewOptions

# None is the starter. A function makes a small tokenizer at once, and options run in Train.
Source = Callable[[], Tokenizer] | TrainViewOptions | None


def trained_on(text: str, options: TrainingOptions, name: str) -> Source:
    """Returns a source that trains on the spot, for a text so short that this takes no time."""
    return lambda: learn(Corpus([text]), options, ReplayOptions()).tokenizer().named(name)


class Page(NamedTuple):
    """One page: a view, a text, a tokenizer and a caption.

    While pages have the same text or source, what the user types or switches to stays.
    """

    view: str
    caption: Callable[[Scene], Phrase]
    text: str
    source: Source = None
    select: str = ""  # the token at the start of this string's last occurrence
    stops: tuple[int, ...] = ()  # the steps to show, in a run too long to go through one by one
    model: str = ""  # the kind that the caption is about, if it holds for no other
    inspect: InspectOptions = InspectOptions()
    merges: MergesOptions = MergesOptions()
    specials: Specials = "parse"

    def caption_for(self, scene: Scene) -> Phrase:
        """Returns the caption, or a hint if the user has changed so much that it does not apply."""
        model = scene.tokenizer.model.kind
        if self.view == "train":
            if scene.log is None or not scene.log.step_count:
                return ["Nothing has been learned. Press Train to run it again."]
            model = MODEL_TITLES[scene.log.options.model]
        elif self.view == "compression":
            if not scene.figures:
                return ["The figures come when some text has been measured."]
        elif not scene.tokens:
            return ["There are no tokens. Type some text, or go on to the next page."]
        if self.model and model != self.model:
            return [f"This page is about {self.model}, and what is shown now is {model}."]
        if self.view == "merges" and scene.walk is None:
            return ["Click a piece of the text to follow it."]
        if scene.walk is not None and scene.walk.skips_merges and not scene.walk.merges_anyway:
            return ["This tokenizer takes a short cut: a piece that is a token needs no merging."]
        return self.caption(scene)
