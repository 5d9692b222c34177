"""The kinds of array that compiled functions take. Their signatures are read from these."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Layout(NamedTuple):
    """Describes a contiguous array to the compiler."""

    dtype: str
    dimensions: int = 1
    read_only: bool = False


Utf8 = Annotated[NDArray[np.uint8], Layout("uint8", read_only=True)]
Bytes = Annotated[NDArray[np.uint8], Layout("uint8")]
Unsigned32 = Annotated[NDArray[np.uint32], Layout("uint32")]
Flags = Annotated[NDArray[np.bool_], Layout("boolean")]
Ints32 = Annotated[NDArray[np.int32], Layout("int32")]
Ints = Annotated[NDArray[np.int64], Layout("int64")]
Floats = Annotated[NDArray[np.float64], Layout("float64")]
Rows32 = Annotated[NDArray[np.int32], Layout("int32", dimensions=2)]
Rows = Annotated[NDArray[np.int64], Layout("int64", dimensions=2)]

# As in Python, a negative index counts from the end. An unsigned one is spared that test, which
# takes a third of the time in the tightest loops.
unsigned = np.uint64
