"""ETC-Net: conservative, progressive and fusion branches that teach each other through their evidence."""

from collections.abc import Mapping

import torch
from torch import Tensor

from evidential_seg.engine import evidence as ev
from evidential_seg.engine import ranks
from evidential_seg.engine.batch import Batch
from evidential_seg.engine.methods.base import LEAST_SHARE, Interpretation, Method, Step
from evidential_seg.engine.methods.probabilities import class_sizes, doubt, rarity_weights
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.specs.plan import Plan

BRANCH = -3
_LOG_EVIDENCE_LIMIT = 10.0
_MISLEADING_WEIGHT = 0.1
# Weights in the auto recipe: of the cross-entropy on background and on foreground, and of the Dice loss.
_MIXES = {"conservative": (2.0, 0.7, 0.5), "progressive": (0.3, 2.1, 1.0), "fusion": (1.0, 1.0, 1.0)}


class EtcNet(Method):
    """As published."""

    class_weights: Tensor

    def __init__(self, plan: Plan, channels: int, classes: int) -> None:
        super().__init__(plan, channels, classes)
        weights = plan.consistency.class_weights or (1.0,) * classes
        self.register_buffer("class_weights", torch.tensor(weights)[:, None], persistent=False)

    def evidence(self, scores: Tensor) -> Tensor:
        return torch.nn.functional.softplus(scores)

    def loss_weights(self, step: int, fraction: float) -> dict[str, float]:
        settings = self.plan.consistency
        return {
            "kl": settings.kl_weight * ev.kl_ramp(step),
            "consistency": settings.weight * ev.gaussian_ramp(step / settings.ramp_steps),
        }

    def step_losses(self, step: Step) -> dict[str, Tensor]:
        losses = self.losses(step.student(step.batch.images), step.batch, step.weights)
        losses["conservative"] = losses["conservative"] * self.uses("ecb")
        losses["progressive"] = losses["progressive"] * self.uses("epb")
        return losses

    def losses(self, scores: Tensor, batch: Batch, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Eq. 21."""
        evidence = self.evidence(scores)
        labelled = batch.first(self.plan.batch - self.plan.unlabelled_batch)
        truth, known = labelled.one_hot(self.classes)
        conservative, progressive, _ = labelled.fold_uncovered(evidence[: len(truth)]).unbind(BRANCH)
        voxel_weights = (truth * self.class_weights).sum(ev.CLASS, keepdim=True)
        eq_8 = voxel_weights * ev.expected_cross_entropy(conservative, truth)
        eq_8 = eq_8 + known * weights["kl"] * ev.misleading_evidence_kl(conservative, truth)
        return {
            "conservative": eq_8.sum() / ranks.joined_mean(known.sum()).clamp(min=1),
            "progressive": ev.dice_loss(ev.probability(progressive), truth, known).mean(),
            **self.consistency_losses(evidence, ev.probability(evidence), weights["consistency"]),
        }

    def consistency_losses(
        self, evidence: Tensor, probabilities: Tensor, weight: Tensor
    ) -> dict[str, Tensor]:
        """Eq. 15 and Eq. 20, on labelled and unlabelled voxels alike."""
        first, second, _ = evidence.detach().unbind(BRANCH)
        conservative, progressive, fusion = probabilities.unbind(BRANCH)
        cs12 = ev.cross_supervision(conservative, ev.vacuity(first) * self.uses("w1"), progressive)
        cs21 = ev.cross_supervision(progressive, ev.vacuity(second) * self.uses("w2"), conservative)
        efb = ev.fusion_loss(ev.probability(ev.fuse(first, second)), fusion)
        return {
            "cross supervision": weight * (cs12 * self.uses("cs12") + cs21 * self.uses("cs21")),
            "evidence fusion": weight * efb * self.uses("efb"),
        }

    def interpret(self, scores: Tensor) -> Interpretation:
        branches = ev.probability(self.evidence(scores))
        return Interpretation(branches.mean(BRANCH), branches)

    def maps(self, scores: Tensor) -> dict[str, Tensor]:
        conservative, progressive, fusion = evidence = self.evidence(scores)
        return {
            UNCERTAINTY: doubt(ev.probability(evidence).mean(BRANCH)),
            "conservative_uncertainty": ev.vacuity(conservative),
            "progressive_uncertainty": ev.vacuity(progressive),
            "fusion_uncertainty": ev.vacuity(fusion),
            "fused_uncertainty": ev.vacuity(ev.fuse(conservative, progressive)),
            "conflict": ev.conflict(conservative, progressive),
        }

    def pseudo_label_scores(self, scores: Tensor, cautious: bool = False) -> Tensor:
        conservative, progressive, _ = self.evidence(scores)
        return conservative if cautious else ev.fuse(conservative, progressive)


class QuickEtcNet(EtcNet):
    """Made to learn in minutes. Every branch gets both losses, in a mix that gives it its character."""

    mixes: Tensor

    def __init__(self, plan: Plan, channels: int, classes: int) -> None:
        super().__init__(plan, channels, classes)
        rows = [[back, *[fore] * (classes - 1), dice] for back, fore, dice in _MIXES.values()]
        self.register_buffer("mixes", torch.tensor(rows), persistent=False)

    def evidence(self, scores: Tensor) -> Tensor:
        # Softplus needs huge scores to be sure of anything; a bounded exponential gets there in few steps.
        return (torch.tanh(scores / _LOG_EVIDENCE_LIMIT) * _LOG_EVIDENCE_LIMIT).exp()

    def loss_weights(self, step: int, fraction: float) -> dict[str, float]:
        return {"consistency": self.plan.consistency.weight * ev.gaussian_ramp(2 * fraction)}

    def losses(self, scores: Tensor, batch: Batch, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        truth, known = (target[:, None] for target in batch.one_hot(self.classes))
        evidence = batch.fold_uncovered(self.evidence(scores))
        probabilities = ev.probability(evidence)
        right, total = (evidence * truth).sum(ev.CLASS, keepdim=True), evidence.sum(ev.CLASS, keepdim=True)
        voxels = ranks.joined_mean(known.sum()).clamp(min=1)
        # Without alpha's + 1, which leaves no gradient once the true class has no evidence.
        surprise = -(right / total + (1 - known)).log()
        cross_entropy = (surprise[:, :, 0] @ truth[:, 0].mT).sum(0) / voxels
        sizes = class_sizes(truth)
        cross_entropy = cross_entropy * rarity_weights(sizes, weights[LEAST_SHARE])
        # With many classes, most are absent from a batch, and their Dice would reward never predicting them.
        present = sizes[1:].clamp(max=1)
        dice = ev.dice_loss(probabilities, truth, known)[:, 1:] * present
        dice = dice.sum(1, keepdim=True) / present.sum().clamp(min=1)
        # Does the job of Eq. 9 cheaply. Without it, evidence is high everywhere and u says nothing.
        misleading = ((total - right).log1p() * known).sum((0, 2, 3)) / voxels
        mixed = torch.cat([cross_entropy, dice], 1) * self.mixes
        supervised = mixed.sum(1) + _MISLEADING_WEIGHT * misleading
        return {
            **dict(zip(_MIXES, supervised.unbind(), strict=True)),
            **self.consistency_losses(evidence, probabilities, weights["consistency"]),
        }
