"""A finished run, frame by frame."""

from collections.abc import Iterator

from tokviz.engine.training.common.frames import Frame
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.merges.merge_frames import MergeFrames
from tokviz.engine.training.merges.merge_log import MergeLog
from tokviz.engine.training.unigram.round_frames import round_frame
from tokviz.engine.training.unigram.round_log import RoundLog


def frames_of(log: TrainingLog) -> Iterator[Frame]:
    """Gives a frame before each step, and one for the result.

    Unless `log.is_small`, they show a few frequent words, and there may be thousands of frames.
    """
    if isinstance(log, MergeLog):
        return iter(MergeFrames(log))
    assert isinstance(log, RoundLog)
    return (round_frame(log, step) for step in range(log.step_count + 1))
