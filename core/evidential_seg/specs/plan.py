"""Every choice that a training run makes. With the seed and the number of steps, it repeats the run.

Sizes have one entry per spatial dimension: (right, anterior, superior) in 3-D, and in 2-D the same
without the axis that the slices are stacked along.
"""

from typing import Literal, Self

from evidential_seg.specs.base import Spec
from evidential_seg.specs.request import Recipe


class Settings(Spec):
    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)


class CtWindow(Settings):
    """Hounsfield units mean the same in every scan, so one clip and one scale serve them all."""

    low: float
    high: float
    mean: float
    deviation: float


class Preparation(Settings):
    """How a scan becomes the network's input."""

    spacing: tuple[float, ...]
    """Millimetres."""
    ct_windows: tuple[CtWindow | None, ...] = ()
    """One per channel. A channel without one is standardised scan by scan."""
    slice_axis: int = 2
    """In 2-D, the axis to slice along in a scan that has no clearly thickest one."""
    slice_shape: tuple[int, int] | None = None
    """If set, each slice is stretched to it and standardised on its own, and `spacing` is only typical."""
    neighbours: bool = False
    """In 2-D, whether the slices before and after join each slice as further channels."""


class Network(Settings):
    kind: Literal["slim", "unet", "vnet"]
    widths: tuple[int, ...]
    """Channels at each level, finest first."""
    strides: tuple[tuple[int, ...], ...]
    """From each level to the next."""
    depth: int = 1
    """For `slim`: residual blocks at each level below the finest."""
    dropout: float = 0.0
    """After the encoder's two coarsest levels."""


class Transformer(Settings):
    """A Swin-Unet, for the methods that train one beside the network."""

    widths: tuple[int, ...]
    """Channels at each level, finest first. Each level has half the resolution of the one before."""
    token: int = 4
    """The side, in pixels, of what the finest level sees as one."""
    window: int = 7
    """The side, in tokens, of the squares within which they attend to each other."""
    head_width: int = 32
    """Channels in each attention head."""
    pixel_width: int
    """Channels at full resolution."""


class Augmentation(Settings):
    foreground_share: float = 0.0
    """Of patches that are placed on a structure."""
    shift: float = 0.0
    """How far a patch is moved from its place, even over the scan's edge, as a share of the patch."""
    mirror: bool = False
    """Left to right."""
    quarter_turns: bool = False
    degrees: float = 0.0
    zoom: float = 1.0
    """Largest factor, in and out."""
    elastic: float = 0.0
    """Typical displacement, as a share of the patch."""
    intensity: float = 0.0
    """Strength of gamma, contrast, bias field and noise."""
    paste_share: float = 0.0
    """Of patches that get a box from another patch."""


class Optimiser(Settings):
    kind: Literal["muon", "adamw", "sgd"]
    """Muon and AdamW warm up, hold and then decay linearly. SGD decays by the poly rule."""
    learning_rate: float
    weight_decay: float
    average_steps: int = 1
    """The model is a moving average of the weights over about this many steps."""


class Consistency(Settings):
    """Eq. 22, and the weights that the paper leaves open."""

    weight: float = 0.1
    ramp_steps: int = 1000
    """For ETC-Net's paper recipe."""
    ramp_share: float = 1.0
    """For the other methods: the share of the run after which the weight is full."""
    kl_weight: float = 1.0
    class_weights: tuple[float, ...] | None = None
    """For the paper recipe's cross-entropy, background first."""


class DualConfidence(Settings):
    """Semi-DCL's settings."""

    passes: int = 4
    """Noisy ones, whose mean gives a network's uncertainty."""
    threshold: tuple[float, float] = (0.75, 1.0)
    """The entropy, in nats, below which a network is confident: at the start and after the ramp."""
    pixels: int = 500
    """Of each class, for the contrastive loss."""
    temperature: float = 1.0


class PseudoLabels(Settings):
    start: float
    """Share of the run after which they are made and trained on."""
    effort: float
    """Voxels labelled for each voxel trained on."""
    drop_strays: bool = False
    """Whether small pieces that touch no main structure become background."""
    cautious: bool = False
    """Whether ETC-Net takes a scan's first ones from its conservative branch, not the fused evidence."""


class Plan(Settings):
    method: str
    recipe: Recipe
    work: float = 0.0
    """What `auto` sized it for, with 1 for five minutes on two cores."""
    preparation: Preparation
    network: Network
    transformer: Transformer | None = None
    patch: tuple[int, ...]
    batch: int
    unlabelled_batch: int = 0
    """The part of `batch` that is drawn from unlabelled scans."""
    augmentation: Augmentation
    optimiser: Optimiser
    least_class_share: float = 0.0
    """At a run's start, the cross-entropy weighs each class as if it filled at least this much of a batch."""
    consistency: Consistency = Consistency()
    dual_confidence: DualConfidence = DualConfidence()
    without: tuple[str, ...] = ()
    """Parts of the method that an ablation leaves out."""
    pseudo_labels: PseudoLabels | None = None
    window: tuple[int, ...]
    window_stride: tuple[int, ...]
    """Prediction slides a window of at most `window`, overlapping by at least `window` less this."""
    single_piece_classes: tuple[int, ...] = ()
    """Indices of classes that are one piece in every complete annotation."""
    constant_classes: tuple[int, ...] = ()
    """Indices of classes that every complete annotation holds."""

    @property
    def dimensions(self) -> int:
        return len(self.patch)
