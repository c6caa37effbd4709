"""The baseline: one network that learns from the annotations alone."""

from torch import Tensor

from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.softmax import SoftmaxMethod


class Supervised(SoftmaxMethod):
    def step_losses(self, step: Step) -> dict[str, Tensor]:
        images = step.batch.images[: self.labelled_batch]
        return {"supervised": self.supervised(step.student(images).softmax(CLASS), step)}
