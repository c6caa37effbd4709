import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from evidential_seg.specs.version import VERSION

from slicer_extension.build_archive import EXTENSION, build_archive

MODULE = EXTENSION / "EvidentialSeg"
# Everything that the distribution needs, but that Slicer's Python lacks and the module does not add.
IN_SLICER = """
import sys
for name in "torch napari qtpy magicgui skimage matplotlib safetensors typer rich jinja2 highdicom".split():
    sys.modules[name] = None
sys.path.insert(0, sys.argv[1])
from pathlib import Path
from EvidentialSegLib.install import bundle
bundle.add_core_to_path()
import evidential_seg
from evidential_seg.workbench.session import Session
session = Session()
session.create(Path("project"), Path(sys.argv[2]), Path(sys.argv[3]))
session.settle()
session.editor.fill_between(2)
session.export("seg-nrrd", Path("out"))
session.settle()
print(evidential_seg.__file__, *bundle.engine_requirement(), sep="\\n")
"""


def test_cmake_lists_every_script():
    listed = re.findall(r"^  (\S+\.py)$", (MODULE / "CMakeLists.txt").read_text(), re.MULTILINE)
    assert set(listed) == {path.relative_to(MODULE).as_posix() for path in MODULE.rglob("*.py")}
    assert [path.name for path in MODULE.glob("*.py")] == ["EvidentialSeg.py"], (
        "Slicer loads each as a module"
    )


def test_the_index_entry_has_what_the_schema_requires():
    entry = json.loads((EXTENSION / "EvidentialSeg.json").read_text())
    assert entry.keys() >= {"$schema", "category", "scm_url"}


def test_the_archive_works_without_the_checkout_or_torch(cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads 0 as "do not isolate": no download.
    with zipfile.ZipFile(build_archive(tmp_path)) as archive:
        archive.extractall(tmp_path)
    module = tmp_path / "EvidentialSeg"
    command = [sys.executable, "-c", IN_SLICER, module, cohort.images, cohort.labels]
    core, wheel = map(Path, subprocess.check_output(command, cwd=tmp_path, text=True).splitlines())
    assert core.is_relative_to(module) and not (core.parent / "engine").exists()
    assert len(list((tmp_path / "out").glob("*.seg.nrrd"))) == 2
    assert VERSION in wheel.name and "evidential_seg/engine/trainer.py" in zipfile.ZipFile(wheel).namelist()
    assert (core.parent / "workbench" / "reporting" / "page.html").exists()
    assert (module / "Resources" / "Icons" / "EvidentialSeg.png").exists()
