"""`python -m napari_evidential_seg [PROJECT]`, which is what `evseg view` runs."""

import sys
from pathlib import Path


def main(arguments: list[str]) -> None:
    try:
        import qtpy.QtWidgets  # noqa: F401
    except ImportError:
        sys.exit(
            'Error: napari has no Qt binding. Run `pip install "napari[pyside6]"`, or see `evseg doctor`.'
        )
    import napari

    from napari_evidential_seg.opening import show_panel

    panel = show_panel(napari.Viewer())
    if arguments:
        panel.session.open(Path(arguments[0]))
    napari.run()


if __name__ == "__main__":
    main(sys.argv[1:])
