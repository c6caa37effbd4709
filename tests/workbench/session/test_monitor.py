import subprocess
import sys


def test_a_later_session_finds_the_run_and_stopping_it_predicts_the_cases(open_session, project):
    first = open_session(project)
    first.training.start(minutes=30)
    first.settle()
    assert first.close()

    second = open_session(project, "synthetic_04")
    assert second.training.is_training
    second.until(lambda: second.training.curves)
    assert second.training.run_status.plan
    second.training.stop()
    second.until(lambda: not second.training.is_live and second.prediction.record)
    assert second.training.run_status.state == "stopped" and second.training.can_resume
    assert all(row.predicted_by == second.training.model.id for row in second.cases.rows.values())


def test_the_session_imports_only_what_slicer_has():
    absent = {"torch", "qtpy", "napari", "skimage", "typer", "rich", "matplotlib", "safetensors", "tifffile"}
    code = "import sys, evidential_seg.workbench.session; print(*sys.modules)"
    assert not absent & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
