"""Taking an image that has no file of its own into a project."""

import shutil
from collections.abc import Mapping

from evidential_seg.project.importing import Added, Importer
from evidential_seg.project.store import Store
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name
from evidential_seg.specs.tracking import untracked
from evidential_seg.volumes.discovery import Found, FoundCase
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume


def add_volumes(store: Store, name: str, channels: Mapping[str, Volume | Source]) -> Added:
    """Writes each `Volume` to `images/NAME/` in the project. Several are matched to its channels by name."""
    name, needed = name.strip(), store.cases.channels()
    folder = store.root / "images" / file_name(name)
    if not name or not channels:
        raise UserError("The new case has no name or no image.", "Choose an image, and name it.")
    if folder.exists() or any(case.name.casefold() == name.casefold() for case in store.cases.all()):
        raise UserError(f"The project already has a case called {name}.", "Give the image another name.")
    if needed and len(needed) != len(channels):
        raise UserError(f"Each case here has the channels {', '.join(needed)}.", "Choose an image for each.")
    sources = {channel: Source(path=folder / f"{file_name(channel)}.nii.gz") for channel in channels}
    try:
        for channel, volume in channels.items():
            if isinstance(volume, Source):
                sources[channel] = volume
            else:
                write_volume(sources[channel].path, volume)
        return Importer(store, None, untracked).run(Found((FoundCase(name=name, channels=sources),)), {})
    finally:
        if all(case.name != name for case in store.cases.all()):
            shutil.rmtree(folder, ignore_errors=True)
