import re
import shutil
import subprocess
import sys
from pathlib import Path

from evidential_seg.engine.device import choose_device
from evidential_seg.engine.learner import Learner
from evidential_seg.engine.methods.mean_teacher import MeanTeacher

from tests.engine.steps import THICK, small_step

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


def test_a_method_may_replace_the_loss_weights_whole(tmp_path):
    class NeverRamping(MeanTeacher):
        def loss_weights(self, step, fraction):
            return {"ramp": 0.0}

    plan, crops = small_step(tmp_path, "auto", THICK, "mean-teacher")
    learner = Learner(NeverRamping(plan, 1, 3), choose_device("cpu"))
    learner.step(crops, 0, 0.5)
    losses = learner.take_losses()
    assert losses["supervised"] > 0 and losses["consistency"] == 0
