"""Mean Teacher (Tarvainen and Valpola, arXiv:1703.01780)."""

from torch import Tensor

from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.probabilities import with_noise
from evidential_seg.engine.methods.softmax import SoftmaxMethod
from evidential_seg.specs.plan import Plan


class MeanTeacher(SoftmaxMethod):
    @classmethod
    def adapt(cls, plan: Plan, classes: int) -> Plan:
        """The teacher keeps 0.99 of itself at each step."""
        return super().adapt(plan, classes).changed(optimiser=plan.optimiser.changed(average_steps=100))

    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        return (self.unlabelled(probabilities) - self.noisy_teacher(step)).square().mean()

    def noisy_teacher(self, step: Step) -> Tensor:
        return step.teacher(with_noise(self.unlabelled(step.batch.images))).softmax(CLASS)
