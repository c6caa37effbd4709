"""Fetching a file that the user asked for. Nothing else in the core reaches the network."""

import math
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import pooch
import requests

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.tracking import Track

_MEGABYTE = 10**6


def download(address: str, checksum: str, track: Track) -> Path:
    """Into the user's cache, unless a sound copy is there. A failure leaves no part of the file."""
    name, cache = address.rpartition("/")[2], pooch.os_cache("evseg")
    remedy = f"Check the connection and try again, or get the file another way and put it in {cache}."
    pooch.get_logger().setLevel("WARNING")
    try:
        with closing(_Progress(track)) as progress:
            downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=_MEGABYTE)
            return Path(pooch.retrieve(address, checksum, name, cache, downloader=downloader))
    except requests.RequestException as error:
        raise UserError(f"{address} could not be downloaded: {_reason(error)}.", remedy) from error
    except ValueError as error:
        raise UserError(f"{address} gave a file with the wrong checksum.", remedy) from error


def _reason(error: requests.RequestException) -> str:
    """The library's own text is several lines of nested exceptions."""
    if error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate was not accepted"
    return "the connection failed"


class _Progress:
    """Shows pooch's progress through a `Track`. pooch sets `total`, and updates after each megabyte."""

    def __init__(self, track: Track) -> None:
        self.total = 0
        self._megabytes = self._count(track)

    def _count(self, track: Track) -> Generator[int, None, None]:
        yield from track(range(math.ceil(self.total / _MEGABYTE)), "Downloading megabytes")

    def update(self, size: int) -> None:
        next(self._megabytes, None)

    def close(self) -> None:
        self._megabytes.close()

    reset = close
