"""`python -m evidential_seg.worker.probe` prints a `Probe` as its last line."""

import warnings

import torch

from evidential_seg.engine.device import PRECISION_NAMES, Device, choose_device
from evidential_seg.specs.probe import Card, Probe


def probe() -> Probe:
    cards: list[Card] = []
    device, failure = None, None
    # torch only warns of a driver that it cannot start.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            if torch.version.cuda and torch.cuda.is_available():
                found = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
                cards = [Card(name=card.name, capability=(card.major, card.minor)) for card in found]
            _try_a_step(device := choose_device())
        except RuntimeError as error:
            failure = _first_line(error)
    return Probe(
        torch=torch.__version__,
        cuda=torch.version.cuda,
        architectures=tuple(torch.cuda.get_arch_list()),
        cards=tuple(cards),
        device=device.name if device else None,
        precision=PRECISION_NAMES[device.precision] if device else None,
        failure=failure,
        warnings=tuple(_first_line(each.message) for each in caught),
    )


def _try_a_step(device: Device) -> None:
    layer = torch.nn.Conv3d(2, 2, 3).to(device.place)
    with device.autocast():
        loss = layer(torch.ones(1, 2, 4, 4, 4, device=device.place)).sum()
    loss.backward()
    loss.item()


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


if __name__ == "__main__":
    print(probe().model_dump_json())
