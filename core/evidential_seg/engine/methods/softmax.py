"""What Semi-DCL and the comparison methods have in common."""

from typing import ClassVar

from torch import Tensor

from evidential_seg.engine.evidence import CLASS, dice_loss, gaussian_ramp
from evidential_seg.engine.methods.base import LEAST_SHARE, Interpretation, Method, Step
from evidential_seg.engine.methods.probabilities import (
    class_sizes,
    doubt,
    masked_mean,
    rarity_weights,
    safe_log,
)
from evidential_seg.specs.methods import UNCERTAINTY, method_spec
from evidential_seg.specs.plan import Plan


class SoftmaxMethod(Method):
    """Cross-entropy and Dice on each output for the labelled patches, and `consistency` for the others."""

    supervised_weight: ClassVar[float] = 0.5

    @classmethod
    def adapt(cls, plan: Plan, classes: int) -> Plan:
        # Both pseudo-labels and pasted boxes would teach from unlabelled scans, which is the method's job.
        return plan.changed(
            pseudo_labels=None,
            augmentation=plan.augmentation.changed(paste_share=0.0),
            consistency=plan.consistency.changed(ramp_share=0.5 if plan.recipe == "auto" else 1.0),
        )

    @property
    def labelled_batch(self) -> int:
        return self.plan.batch - self.plan.unlabelled_batch

    def loss_weights(self, step: int, fraction: float) -> dict[str, float]:
        return {"ramp": gaussian_ramp(fraction / self.plan.consistency.ramp_share)}

    def step_losses(self, step: Step) -> dict[str, Tensor]:
        probabilities = step.student(step.batch.images).softmax(CLASS)
        losses = {"supervised": self.supervised(probabilities, step)}
        if self.plan.unlabelled_batch:
            losses["consistency"] = self.ramped(step) * self.consistency(step, probabilities)
        return losses

    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        """The unweighted loss that defines the method, from (batch, output, class, voxel) probabilities."""
        raise NotImplementedError

    def supervised(self, probabilities: Tensor, step: Step) -> Tensor:
        """Summed over the outputs. Unknown voxels count for nothing."""
        taught = self.plan.batch if self.plan.pseudo_labels else self.labelled_batch
        labelled = step.batch.first(taught)
        truth, known = (target[:, None] for target in labelled.one_hot(self.classes))
        probabilities = labelled.fold_uncovered(probabilities[:taught])
        of_truth = (probabilities * truth).sum(CLASS, keepdim=True)
        weights = rarity_weights(class_sizes(truth), step.weights[LEAST_SHARE])
        surprise = -safe_log(of_truth + (1 - known)).sum(1, keepdim=True)
        cross_entropy = masked_mean(surprise * (weights[None] @ truth), known)
        return self.supervised_weight * (cross_entropy + dice_loss(probabilities, truth, known).mean(1).sum())

    def ramped(self, step: Step) -> Tensor:
        return self.plan.consistency.weight * step.weights["ramp"]

    def unlabelled(self, values: Tensor) -> Tensor:
        return values[self.labelled_batch :]

    def interpret(self, scores: Tensor) -> Interpretation:
        probabilities = scores.softmax(CLASS)
        shown = len(method_spec(self.plan.method).branches)
        return Interpretation(probabilities.mean(0), probabilities[:shown])

    def maps(self, scores: Tensor) -> dict[str, Tensor]:
        return {UNCERTAINTY: doubt(self.interpret(scores).ensemble)}
