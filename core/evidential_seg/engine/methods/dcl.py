"""Semi-DCL (Zhou et al., ISMRM 2024, abstract 0657): two networks learn most where both are confident."""

import math

import torch
from torch import Tensor, nn

from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.cnn_and_transformer import CnnAndTransformer
from evidential_seg.engine.methods.probabilities import entropy, hardened, masked_mean, with_noise
from evidential_seg.specs.plan import DualConfidence, Plan

_FEATURES = 128
_ABSENT = -1e4
# Both thresholds lie under ln 2, so that a tie between two classes is never confident.
_TIME_BUDGETED = DualConfidence(passes=2, threshold=(0.35, 0.55), pixels=100)
_FOREGROUND_ODDS = 0.25
_MOST_GROWTH = 1.5


class SemiDcl(CnnAndTransformer):
    supervised_weight = 1.0

    @classmethod
    def adapt(cls, plan: Plan, classes: int) -> Plan:
        adapted = super().adapt(plan, classes)
        adapted = adapted.changed(
            preparation=adapted.preparation.changed(neighbours=True),
            network=plan.network.changed(dropout=0.1),
        )
        if plan.recipe == "paper":
            # The authors' thresholds are for four classes.
            low, high = (nats * math.log(classes, 4) for nats in DualConfidence().threshold)
            return adapted.changed(dual_confidence=DualConfidence(threshold=(low, high)))
        return adapted.changed(
            dual_confidence=_TIME_BUDGETED,
            pseudo_labels=None if "pseudo-labels" in plan.without else plan.pseudo_labels,
            # A slice shows too little to tell look-alikes apart unless many of them are seen.
            augmentation=adapted.augmentation.changed(foreground_share=1 / 3),
        )

    def __init__(self, plan: Plan, channels: int, classes: int) -> None:
        super().__init__(plan, channels, classes)
        self.head = None
        if plan.unlabelled_batch and self.uses("icl"):
            self.head = nn.Sequential(
                nn.Linear(classes, _FEATURES), nn.ReLU(), nn.Linear(_FEATURES, _FEATURES)
            )

    def step_losses(self, step: Step) -> dict[str, Tensor]:
        """L_total = L_seg + L_dca + lambda_2 L_icl."""
        scores = step.student(step.batch.images)
        probabilities = scores.softmax(CLASS)
        losses = {"supervised": self.supervised(probabilities, step)}
        if not self.plan.unlabelled_batch or not (self.uses("dca") or self.uses("icl")):
            return losses
        confident, unlabelled = self.both_confident(step), self.unlabelled(probabilities)
        if self.uses("dca"):
            cnn, transformer = unlabelled.unbind(1)
            losses["consistency"] = masked_mean(
                (cnn - transformer).square().sum(CLASS, keepdim=True), confident
            )
        if self.uses("icl"):
            labelled = step.batch.first(self.labelled_batch)
            truth, _ = labelled.one_hot(self.classes)
            # Background that may hold a newer class is no example of background.
            truth[:, 0] *= labelled.uncovered.sum(1, keepdim=True) == 0
            guesses = hardened(unlabelled.mean(1)) * confident
            losses["contrastive"] = self.ramped(step) * inter_class_contrast(
                *self.class_features(scores[: self.labelled_batch], truth),
                *self.class_features(self.unlabelled(scores), guesses),
                self.plan.dual_confidence.temperature,
            )
        return losses

    @torch.no_grad()
    def both_confident(self, step: Step) -> Tensor:
        """(batch, 1, voxel), for the unlabelled patches: (U_1 < T) and (U_2 < T)."""
        settings, images = self.plan.dual_confidence, self.unlabelled(step.batch.images)
        passes = step.student(with_noise(images.repeat(settings.passes, 1, 1, 1))).softmax(CLASS)
        uncertainties = entropy(passes.unflatten(0, (settings.passes, -1)).mean(0))
        first, last = settings.threshold
        return (uncertainties < first + (last - first) * step.weights["ramp"]).all(1)

    def class_features(self, scores: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        """(network, draw, class, feature) of random members, and which classes have any."""
        assert self.head is not None
        pixels, present = draw_members(members.transpose(0, 1).flatten(1), self.plan.dual_confidence.pixels)
        by_pixel = scores.movedim(0, 2).flatten(2)
        drawn = by_pixel.index_select(2, pixels.T.flatten()).mT.unflatten(1, (-1, self.classes))
        return nn.functional.normalize(self.head(drawn), dim=-1), present

    def pseudo_label_scores(self, scores: Tensor, cautious: bool = False) -> Tensor:
        """Foreground wins from odds of 1 to 4 on. At even odds, structures shrink with each round."""
        background, classes = self.interpret(scores).ensemble.tensor_split([1])
        foreground = classes.sum(CLASS, keepdim=True)
        generous = _FOREGROUND_ODDS * background
        # A teacher that is still vague would flood the scan.
        is_sharp = (generous < foreground).sum() <= _MOST_GROWTH * (background < foreground).sum()
        return torch.cat([generous if is_sharp else background, hardened(classes) * foreground])

    def maps(self, scores: Tensor) -> dict[str, Tensor]:
        cnn, transformer = entropy(scores.softmax(CLASS))
        return super().maps(scores) | {
            # 1 from a tie between two classes on.
            "cnn_uncertainty": (cnn / math.log(2)).clamp(max=1),
            "transformer_uncertainty": (transformer / math.log(2)).clamp(max=1),
            "confident": (cnn.maximum(transformer) < self.plan.dual_confidence.threshold[1]).float(),
        }


def draw_members(members: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(class, count) indices into a (class, pixel) mask, with replacement, and which classes have any."""
    running = members.long().cumsum(1)
    totals = running[:, -1:]
    ranks = (torch.rand(len(members), count, device=members.device) * totals).long()
    return torch.searchsorted(running, ranks, right=True).clamp(max=members.shape[1] - 1), totals[:, 0] > 0


def inter_class_contrast(
    labelled: Tensor, in_labelled: Tensor, unlabelled: Tensor, in_unlabelled: Tensor, temperature: float
) -> Tensor:
    """L_icl: each labelled feature has to pick its own class among one unlabelled feature of each."""
    similarities = (labelled @ unlabelled.mT / temperature).masked_fill(~in_unlabelled, _ABSENT)
    surprise = -similarities.log_softmax(-1).diagonal(dim1=-2, dim2=-1)
    return masked_mean(surprise, in_labelled & in_unlabelled)
