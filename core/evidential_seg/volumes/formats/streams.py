"""Moving voxels to and from files a little at a time, so that no second copy of a volume is made."""

from collections.abc import Iterable, Iterator

import numpy as np
from isal import isal_zlib

from evidential_seg.volumes.memory_order import in_c_order

_PIECE_BYTES = 2**20
_GZIP_WINDOW = 16 + isal_zlib.MAX_WBITS


def voxel_bytes(array: np.ndarray) -> Iterator[memoryview]:
    """The bytes of (i, j, k) with i fastest, in slabs. They are views if the array is Fortran-ordered."""
    slices = max(1, _PIECE_BYTES // array[..., 0].nbytes)
    if not array.flags.f_contiguous:
        slices = max(slices, 64)  # Thinner slabs would read each cache line many times.
    for start in range(0, array.shape[2], slices):
        yield in_c_order(array[..., start : start + slices].T).reshape(-1).view(np.uint8).data


def gzipped(pieces: Iterable[memoryview]) -> Iterator[bytes]:
    packer = isal_zlib.compressobj(level=2, wbits=_GZIP_WINDOW)
    yield from map(packer.compress, pieces)
    yield packer.flush()
