import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TRAINING = """
import sys
from pathlib import Path
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.trainer import train
from tests.engine.scenes import cohort, job_in

train(job_in(Path(sys.argv[1]), cohort(), method="entropy", steps=2), Hooks(emit=print))
"""


def test_the_documented_edits_add_a_method(tmp_path):
    page = (ROOT / "docs" / "adding-a-method.md").read_text(encoding="utf-8")
    edits = re.findall(r"`core/(\S+\.py)`[^`]*```python\n(.*?)```", page, re.DOTALL)
    assert len(edits) == 3 and sum(code.count("\n") for _, code in edits) < 50
    shutil.copytree(ROOT / "core" / "evidential_seg", tmp_path / "evidential_seg")
    for path, code in edits:
        with (tmp_path / path).open("a", encoding="utf-8") as file:
            file.write(code)
    script = f"import sys; sys.path[:0] = {[str(tmp_path), str(ROOT)]!r}{TRAINING}"
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "run"], text=True)
    assert "Entropy minimisation (auto recipe)" in printed and "'consistency'" in printed
