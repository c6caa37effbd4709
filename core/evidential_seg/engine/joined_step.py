"""One step shared by all ranks, with the gradients that one process would get from their batches joined."""

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.parallel import DistributedDataParallel

from evidential_seg.engine import ranks


def across_ranks(objective: nn.Module) -> nn.Module:
    """Its batch norms are replaced in place, and keep their parameters and running statistics."""
    if ranks.count() == 1:
        return objective
    if next(objective.parameters()).is_cuda:
        nn.SyncBatchNorm.convert_sync_batchnorm(objective)
    else:
        for module in objective.modules():
            if isinstance(module, _BatchNorm):
                module.__class__ = _JoinedNorm
    return DistributedDataParallel(objective)


class _JoinedNorm(_BatchNorm):
    """torch's SyncBatchNorm runs only on GPUs. All ranks' batches have the same shape."""

    def _check_input_dim(self, features: Tensor) -> None:
        pass

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return super().forward(features)
        assert self.running_mean is not None and self.running_var is not None and self.momentum is not None
        values = features.to(self.weight.dtype)
        variance, mean = torch.var_mean(values, (0, *range(2, values.ndim)), correction=0)
        # In float64, since the variance is the small difference of two large numbers.
        moments = torch.stack([mean.double(), variance.double() + mean.double().square()])
        mean, square = ranks.joined_mean(moments)
        mean, variance = mean.to(values.dtype), (square - mean.square()).to(values.dtype)
        with torch.no_grad():
            voxels = values[:, 0].numel() * ranks.count()
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_(variance * voxels / (voxels - 1), self.momentum)
        scale = self.weight * (variance + self.eps).rsqrt()
        by_channel = (-1, *[1] * (values.ndim - 2))
        shift = (self.bias - mean * scale).view(by_channel)
        return torch.addcmul(shift, values, scale.view(by_channel)).to(features.dtype)
