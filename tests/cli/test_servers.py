import re
import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
from evidential_seg import Project
from evidential_seg.cli.machines import interpreter_for

PAGE = Path(__file__).parents[2] / "docs" / "servers.md"


@pytest.mark.skipif(not shutil.which("rsync"), reason="needs rsync")
def test_the_documented_commands_take_a_project_to_a_server_and_back(evseg, shared_cohort, tmp_path):
    laptop, server = tmp_path / "laptop", tmp_path / "server"
    server.mkdir()
    scans = shutil.copytree(shared_cohort.images, laptop / "scans")
    project = Project.create(laptop / "study", scans, shared_cohort.labels)

    def follow(commands, folder):
        for line in commands.replace("--minutes 30", "--steps 3").splitlines():
            program, *words = (word.replace("server:", f"{server}/") for word in shlex.split(line))
            with chdir(folder):
                evseg(*words) if program == "evseg" else subprocess.run([program, *words], check=True)

    send, train, fetch = re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    follow(send, laptop)
    project.add(labels=shutil.copy(next(shared_cohort.labels.iterdir()), tmp_path / "synthetic_03.nii.gz"))
    away = laptop.rename(tmp_path / "out of reach")
    follow(train, server)
    away.rename(laptop)
    follow(fetch, laptop)
    shutil.rmtree(server)

    overview = project.status()
    assert [run.state for run in overview.runs] == ["finished"] and not overview.problems
    assert {case.predicted_by for case in overview.cases} == {overview.runs[0].model_id}
    assert [case.annotation for case in overview.cases] == ["complete"] * 3 + ["none"]


def test_sbatch_options_keep_their_text_and_imply_slurm():
    assert interpreter_for(1, 1, False, None).slurm is None
    assert interpreter_for(1, 1, True, None).slurm == {}
    typed = ["partition=a,b", "--exclusive", "export=ALL,A=1"]
    assert interpreter_for(1, 1, False, typed).slurm == {
        "partition": "a,b",
        "exclusive": True,
        "export": "ALL,A=1",
    }
