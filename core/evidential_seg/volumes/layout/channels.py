"""Settling the channels and time points of each case, from the headers of its files."""

from collections import Counter
from collections.abc import Mapping, Sequence

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.header import RGB, Header
from evidential_seg.volumes.layout.dataset import Dataset
from evidential_seg.volumes.layout.entry import Entry
from evidential_seg.volumes.layout.grouping import SINGLE_CHANNEL
from evidential_seg.volumes.reading import read_header
from evidential_seg.volumes.source import Source

Channels = dict[str, Source]


def channels_by_time(scans: Sequence[Entry], dataset: Dataset) -> list[Channels]:
    """The channels of each time point; mostly there is one."""
    wanted = [name.lower() for name in scans[0].source.answers.channels]
    if any(scan.channel in wanted for scan in scans):
        scans = [scan for scan in scans if scan.channel in wanted]
    timelines = [_unfolded(scan, len(scans) > 1, dataset) for scan in scans]
    if len({len(timeline) for timeline in timelines}) > 1:
        raise UserError(
            f"The files of this case, such as {scans[0].source}, differ in their number of time points.",
            "Choose the ones that belong together with --channels.",
        )
    return [_joined(parts) for parts in zip(*timelines, strict=True)]


def masks_by_time(masks: Sequence[Source], times: int | None) -> list[tuple[Source, ...]]:
    """`times` is the scan's number of time points, if there is a scan."""
    if not masks or times == 1 or (times is None and masks[0].answers.fourth_axis != "time"):
        return [tuple(masks)] * (times or 1)
    counts = {read_header(mask).volumes for mask in masks}
    if len(counts) > 1 or (times and counts != {times}):
        raise UserError(
            f"The mask {masks[0]} does not have one volume for each of its scan's time points.",
            "Save it as a 4-D file like its scan, or save the time point that it shows as a scan of its own.",
        )
    count = counts.pop()
    return [tuple(_at(mask, time) if count > 1 else mask for mask in masks) for time in range(count)]


def usual_channels(cases: Sequence[Channels], dataset: Dataset) -> tuple[str, ...]:
    """Those that every case is to have, in order."""
    counts = Counter(frozenset(channels) for channels in cases)
    if all(len(names) == 1 for names in counts):
        return (SINGLE_CHANNEL,)
    if frozenset(dataset.channel_names) in counts:
        return dataset.channel_names
    if set(counts) == {frozenset(RGB), frozenset([SINGLE_CHANNEL])}:
        return RGB
    usual = max(counts, key=lambda names: (counts[names], len(names)))
    return next(tuple(channels) for channels in cases if channels.keys() == usual)


def match_channels(channels: Mapping[str, Source], expected: Sequence[str]) -> Channels:
    """The `expected` channels in that order, such as those of a model; others are left out."""
    sources = list(channels.values())
    by_name = {name.casefold(): source for name, source in channels.items()}
    unnamed = SINGLE_CHANNEL in (*channels, *expected)
    if unnamed and len(channels) == 1 and (len(expected) == 1 or tuple(expected) == RGB):
        return dict.fromkeys(expected, sources[0])
    if all(name.casefold() in by_name for name in expected):
        return {name: by_name[name.casefold()] for name in expected}
    if list(channels) == _numbers(len(expected)):  # as nnU-Net names them
        return dict(zip(expected, sources, strict=True))
    missing = [name for name in expected if name.casefold() not in by_name]
    raise UserError(
        f"The case of {sources[0]} lacks the channel {', '.join(missing)}: it has {', '.join(channels)}.",
        "Add what is missing, or name the channels to use with --channels.",
    )


def _unfolded(scan: Entry, has_siblings: bool, dataset: Dataset) -> list[Channels]:
    source, own = scan.source, scan.channel or SINGLE_CHANNEL
    header = read_header(source)
    if header.volumes == 1:
        return [{own: source}]
    names = [
        f"{own}_{name}" if has_siblings else name for name in _channel_names(header, source, dataset)
    ] or [own]
    return [
        {name: _at(source, start + number) for number, name in enumerate(names)}
        for start in range(0, header.volumes, len(names))
    ]


def _channel_names(header: Header, source: Source, dataset: Dataset) -> Sequence[str]:
    """Of the volumes that make one time point; none if each is one."""
    answer = source.answers.fourth_axis
    if len(header.channel_names) == header.volumes or answer == "time":
        return header.channel_names
    if len(dataset.channel_names) == header.volumes:
        return dataset.channel_names
    if answer == "channels":
        return _numbers(header.volumes)
    raise UserError(
        f"{source} holds {header.volumes} volumes, which may be time points or channels.",
        "Give --fourth-axis time for one case each, or --fourth-axis channels for one case with all.",
    )


def _joined(parts: Sequence[Channels]) -> Channels:
    joined: Channels = {}
    for name, source in (item for part in parts for item in part.items()):
        if name in joined:
            raise UserError(
                f"{joined[name]} and {source} would be the same case.", "Remove or rename one of them."
            )
        joined[name] = source
    return joined


def _numbers(count: int) -> list[str]:
    return [f"{number:04}" for number in range(count)]


def _at(source: Source, index: int) -> Source:
    return source.model_copy(update={"index": index})
