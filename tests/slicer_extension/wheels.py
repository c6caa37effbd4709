"""Tiny local wheels, so that pip and uv really install something and download nothing."""

import zipfile


def write_wheel(folder, name, version, files=None, requires=()):
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    contents = {
        **(files or {}),
        f"{stem}.dist-info/METADATA": "\n".join([*lines, *(f"Requires-Dist: {each}" for each in requires)]),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/RECORD": "",
    }
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path := folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for member, text in contents.items():
            wheel.writestr(member, text)
    return path
