import base64
import io
import json
import re
import shutil
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import nibabel as nib
import numpy as np
import pytest
from evidential_seg import Project, UserError
from evidential_seg.cli import main
from evidential_seg.project.annotations import Origin
from evidential_seg.project.predictions import Findings
from evidential_seg.review.summary import scores_of
from evidential_seg.review.validation import RunValidation, true_masks
from evidential_seg.volumes.volume import Volume
from PIL import Image

from tests.leavings import predict_as, queue_a_run
from tests.volumes.dicoms import save_series


class Page(HTMLParser):
    """The page as a tree. Anything that it would load from elsewhere fails the test."""

    def __init__(self, path):
        super().__init__()
        self._builder = TreeBuilder()
        self.feed(path.read_text(encoding="utf-8").strip())
        self.root = self._builder.close()
        self.text = " ".join("".join(self.root.itertext()).split())

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "link")
        assert all(value.startswith(("data:", "#")) for key, value in attributes if key in ("src", "href"))
        self._builder.start(tag, dict(attributes))
        if tag in ("meta", "img"):
            self._builder.end(tag)

    def handle_endtag(self, tag):
        self._builder.end(tag)

    def handle_data(self, data):
        self._builder.data(data)

    def cases(self):
        _, *rows = self.root.findall(".//table[@id='cases']/tr")
        return {row[0].text: [cell.text for cell in row[1:]] for row in rows}

    def pictures(self, about):
        found = (each for each in self.root.iter("img") if about in each.get("alt"))
        return {
            each.get("alt"): np.asarray(
                Image.open(io.BytesIO(base64.b64decode(each.get("src").split(",")[1])))
            )
            for each in found
        }


@pytest.fixture
def stored(tmp_path):
    """One finished run, two imported masks, and a prediction under a draft."""
    return Project.open(
        shutil.copytree(Path(__file__).parents[2] / "version_1/stored", tmp_path / "s") / "project"
    )


def test_a_trained_project(stored, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(stored.root), "--json"])
    page = Page(Path(json.loads(capsys.readouterr().out)["out"]))
    truth = nib.load(stored.root.parent / "scans/labels/synthetic_01.nii.gz")
    millilitres = (truth.get_fdata() == 1).sum() * np.prod(truth.header.get_zooms()) / 1000
    state, estimate, bean, _ = page.cases()["synthetic_01"]
    assert (state, estimate, float(bean)) == ("imported", None, pytest.approx(millilitres, rel=0.005))
    assert page.cases()["synthetic_03"][0] == "predicted"
    assert all(line in page.text for line in stored.status().runs[0].plan)
    assert len(page.pictures("loss by step")) >= 3 and len(page.pictures("Volumes of")) == 2
    assert list(page.pictures("uncertainty")) == ["The scan, prediction and uncertainty of synthetic_03"]
    for words in (
        "trained for 400 steps",
        "arXiv:2404.07032",
        "was not measured on held-out",
        "SimpleITK 2.",
    ):
        assert words in page.text


def test_the_torch_that_trained_is_named(trained_copy):
    assert f"with PyTorch {version('torch')}" in Page(trained_copy.report().out).text


def test_quality_across_rounds(project, cohort, stored):
    """The first run finds nothing in the case that is set aside, and the second finds everything."""
    project.add(cohort.test_images, cohort.test_truth)
    project.set_aside(["synthetic_05"])
    for number, name in ((1, "synthetic_03"), (2, "synthetic_04")):
        run, case = project.runs.get(number), project.cases.get(name)
        shutil.copytree(stored.runs.get(1).folder, run.folder)
        sheet = RunValidation(project, run, run.metadata(), true_masks(project)[0])
        truth = project.annotations.load(sheet.due[0].case, 1)
        sheet.record(sheet.due[0], scores_of(truth.array * (number - 1), truth, sheet.due[0].wanted))
        mask = np.zeros(case.grid.shape, np.uint8)
        mask[: 2 * number] = 1
        save_prediction(project, name, mask, mask)
        mask[:6] = 1
        origin = Origin(kind="corrected", model_id="m")
        project.annotations.save(case, Volume(mask, case.grid), "complete", based_on=0, origin=origin)
    save_prediction(project, "synthetic_01", mask, mask)
    first = project.cases.get("synthetic_01")
    project.annotations.save(first, Volume(mask, first.grid), "partial", based_on=1)
    page = Page(project.report().out)
    assert len(page.pictures("by run")) == 2 and "Another model than this one predicted 1 scan." in page.text
    for words in ("Dice 1.000on 1 case set aside", "0.50 (n=1)", "0.80 (n=1)", "2 predicted and corrected"):
        assert words in page.text


def save_prediction(project, name, mask, doubt, dice=0.5):
    classes, voxels = project.classes.all(), {1: int(mask.sum())}
    findings = Findings(model_id="m", method="etc", classes=classes, estimated_dice=dice, voxels=voxels)
    project.predictions.save(project.cases.get(name), findings, {"mask": mask}, {"uncertainty": 255 * doubt})


def test_the_worst_case_comes_first_and_is_drawn_as_a_radiologist_expects(tmp_path):
    """The files' axes point up, right and forward. The structure is at the patient's front left."""
    affine = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [3, 0, 0, 0], [0, 0, 0, 1]])
    (tmp_path / "scans").mkdir()
    for name in ("fair", "poor"):
        nib.save(nib.Nifti1Image(np.zeros((5, 20, 20), np.int16), affine), tmp_path / f"scans/{name}.nii")
    project = Project.create(tmp_path / "project", tmp_path / "scans")
    project.classes.add("spot", colour="#00ff00")
    mask, doubt = np.zeros((2, 5, 20, 20), np.uint8)
    mask[3, 2:6, 14:18] = doubt[3, 14:18, 2:6] = 1
    save_prediction(project, "fair", mask, doubt, dice=0.8)
    save_prediction(project, "poor", mask, doubt, dice=0.2)
    page = Page(project.report().out)
    (title, picture), _ = page.pictures("uncertainty").items()
    assert title.endswith("poor") and "Slice 4 of 5, axial" in page.text
    _, outlines, doubts = np.array_split(picture.astype(int), 3, axis=1)
    green, bright = outlines[..., 1] - outlines[..., 0] > 100, doubts[..., 0] > 150
    assert np.argwhere(green).mean(axis=0) / green.shape == pytest.approx((0.2, 0.8), abs=0.03)
    assert np.argwhere(bright).mean(axis=0) / bright.shape == pytest.approx((0.8, 0.2), abs=0.03)


def test_names_stay_text_and_no_header_names_the_patient(tmp_path):
    scan = np.arange(120, dtype=np.int16).reshape(6, 5, 4)
    save_series(tmp_path / "scans" / "a", scan, SeriesDescription="Familyname 19310417 thorax")
    project = Project.create(tmp_path / "R&amp;D", tmp_path / "scans")
    project.classes.add(name := '<script>"$x^$" 肝 {{ 1 }}')
    project.classes.add("other")
    predict_as(project, project.cases.all()[0].name, "supervised")
    page = Page(path := project.report().out)
    assert name in page.text and page.root.find(".//h1").text == "R&amp;D" and page.pictures("uncertainty")
    assert not re.search("Familyname|Givenname|19310417", path.read_text(encoding="utf-8"))


def test_projects_without_a_model(project, tmp_path):
    assert "0 cases" in Page(Project.create(tmp_path / "empty").report().out).text
    page = Page(project.report().out)
    assert "No model has been trained yet" in page.text and page.cases()["synthetic_04"][0] == "no mask"
    queue_a_run(project)
    assert "Run 1: queued" in Page(project.report().out).text


def test_a_bad_case_is_named_and_an_edited_page_is_kept(stored):
    stored.annotations.path(stored.cases.get("synthetic_01"), 1).write_bytes(b"cut")
    stored.cases.get("synthetic_03").reference.path.unlink()
    result = stored.report()
    assert [problem.case for problem in result.problems] == ["synthetic_01", "synthetic_03"]
    page = Page(result.out)
    assert "could not be drawn" in page.text and page.cases()["synthetic_02"][2]
    result.out.write_text("my notes")
    with pytest.raises(UserError, match="Rename it"):
        stored.report()
    assert result.out.read_text() == "my notes"
