"""Keeping Python's garbage collector from stalling the viewer during a job."""

import gc


class CollectorRest:
    """A full collection walks all of napari's objects, which takes a quarter of a second.

    While it rests, only newer objects are walked. Older garbage waits until afterwards.
    """

    def __init__(self) -> None:
        self._resting = False

    def set(self, resting: bool) -> None:
        if resting != self._resting:
            self._resting = resting
            (gc.freeze if resting else gc.unfreeze)()
