"""The rows of each table, with the Dice that its paper gives."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from statistics import fmean
from typing import NamedTuple

from evidential_seg.specs.methods import METHODS

from benchmarks.paper.runs import ENSEMBLE, Scores, Setting, Study

Rows = Iterator[list[str]]
"""The first is the heading."""

_METRICS = {"dice": ("Dice", 100), "jaccard": ("Jaccard", 100), "asd": ("ASD", 1), "hd95": ("95HD", 1)}
_BRANCHES = {"conservative": "ECB", "progressive": "EPB", "fusion": "EFB", ENSEMBLE: "All"}
_ALL_LABELS = Setting("supervised", labelled_share=1.0)

_COMPARED = (
    Setting("supervised"),
    _ALL_LABELS,
    *map(Setting, ("mean-teacher", "ua-mt", "urpc", "mc-net-plus", "cps", "etc")),
)
_COMPARED_DICE = {
    "left-atrium": (86.03, 92.27, 87.09, 88.43, 87.05, 86.34, 88.06, 91.15),
    "pancreas": (68.24, 82.99, 73.72, 75.02, 72.05, 71.68, 74.86, 77.15),
    "acdc": (82.61, 91.83, 87.00, 87.20, 85.06, 85.73, 83.45, 88.08),
}
_BRANCH_DICE = {
    "left-atrium": (89.26, 89.20, 90.18, 91.15),
    "pancreas": (74.94, 75.68, 76.52, 77.15),
    "acdc": (86.81, 87.03, 87.85, 88.08),
}
# What is left out, and the Dice of each branch that is still trained.
_LOSS_ABLATION = {
    ("epb", "cs12", "cs21", "efb"): (86.41, None, None, None),
    ("ecb", "cs12", "cs21", "efb"): (None, 86.29, None, None),
    ("cs21", "efb"): (88.46, 88.47, None, None),
    ("cs12", "efb"): (88.38, 88.46, None, None),
    ("efb",): (89.10, 89.12, None, None),
    (): _BRANCH_DICE["left-atrium"],
}
_WEIGHT_ABLATION = {
    ("w1", "w2"): (87.97, 87.11),
    ("w1",): (89.14, 88.59),
    ("w2",): (88.48, 89.12),
    (): (89.26, 89.20),
}
_DCL_COMPARED = (
    *(
        Setting(method, labelled_share=share)
        for share in (0.01, 0.1, 0.2)
        for method in ("supervised", "cross-teaching", "ua-mt", "cps", "ict", "urpc", "dcl")
    ),
    _ALL_LABELS,
)


def _methods(study: Study, settings: tuple[Setting, ...]) -> Rows:
    regions = [*study.protocol.regions, None] if len(study.protocol.regions) > 1 else [None]
    prefixes = [f"{region or 'mean'} " * (len(regions) > 1) for region in regions]
    yield ["method", "labelled", *(prefix + title for prefix in prefixes for title, _ in _METRICS.values())]
    for setting in settings:
        scores = study.scores(setting)
        cells = [_cell(scores, ENSEMBLE, metric, region) for region in regions for metric in _METRICS]
        yield [METHODS[setting.method].title, str(study.labelled(setting)), *cells]


def _comparison(name: str, study: Study) -> Rows:
    published = ["published Dice", *(f"{dice:.2f}" for dice in _COMPARED_DICE[name])]
    for row, last in zip(_methods(study, _COMPARED), published, strict=True):
        yield [*row, last]


def _branches(name: str, study: Study) -> Rows:
    yield ["branch", *(title for title, _ in _METRICS.values()), "published Dice"]
    scores = study.scores(Setting())
    for (branch, title), dice in zip(_BRANCHES.items(), _BRANCH_DICE[name], strict=True):
        yield [title, *(_cell(scores, branch, metric) for metric in _METRICS), f"{dice:.2f}"]


def _ablation(rows: Mapping[tuple[str, ...], tuple[float | None, ...]], study: Study) -> Rows:
    branches = list(_BRANCHES)[: len(rows[()])]
    yield ["without", *(f"{_BRANCHES[branch]} Dice (published)" for branch in branches)]
    for without, published in rows.items():
        scores = study.scores(Setting(without=without))
        cells = [
            f"{_cell(scores, branch, 'dice')} ({dice:.2f})" if dice else ""
            for branch, dice in zip(branches, published, strict=True)
        ]
        yield [", ".join(without) or "nothing", *cells]


def _cell(scores: Scores | None, branch: str, metric: str, region: str | None = None) -> str:
    """The mean over the regions, unless one is named. Empty if there was nothing to measure."""
    found = (
        [means[metric] for name, means in scores[branch].items() if region in (None, name)] if scores else []
    )
    return f"{_METRICS[metric][1] * fmean(found):.2f}" if found else ""


class Table(NamedTuple):
    title: str
    parts: Mapping[str, Callable[[Study], Rows]]
    """By data set."""


TABLES = {
    **{
        numeral: Table(f"ETC-Net, Table {numeral}", {name: partial(_comparison, name)})
        for numeral, name in zip(("I", "II", "III"), _COMPARED_DICE, strict=True)
    },
    "IV": Table("ETC-Net, Table IV", {name: partial(_branches, name) for name in _BRANCH_DICE}),
    "V": Table("ETC-Net, Table V", {"left-atrium": partial(_ablation, _LOSS_ABLATION)}),
    "VI": Table("ETC-Net, Table VI", {"left-atrium": partial(_ablation, _WEIGHT_ABLATION)}),
    "DCL": Table("Semi-DCL, Table 1", {"brats": partial(_methods, settings=_DCL_COMPARED)}),
}
