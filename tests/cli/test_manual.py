"""The manual's commands and Python examples, read from its pages."""

import re
import shlex
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import typer
from evidential_seg.cli import app
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EVSEG = typer.main.get_command(app)
MARKDOWN = MarkdownIt().enable("table")


def blocks(page):
    tokens = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type in ("fence", "code_block")]


def spans(page):
    tokens = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    return [each.content for token in tokens for each in token.children or () if each.type == "code_inline"]


def commands(lines):
    """The words after `evseg`."""
    lines = (re.sub(r"^python run\.py demo", "evseg demo", line.strip()) for line in lines)
    return [shlex.split(re.sub(r"\s#.*", "", line))[1:] for line in lines if line.startswith("evseg ")]


def typed(page):
    return commands(line for block in blocks(page) for line in block.content.replace("\\\n", "").splitlines())


def parse_mention(*words):
    """Running text may leave out arguments and a last value, and has placeholders such as `[--steps N]`."""
    words = [word.strip("[]") for word in words if word not in ("|", "COMMAND")]
    command = EVSEG if words[0].startswith("-") else EVSEG.commands[words.pop(0)]
    if any(words[-1:] == [option] for option in options(command, with_flags=False)):
        words.append("VALUE")
    _, left_over, _ = command.make_parser(command.context_class(command)).parse_args(words)
    assert not left_over


def options(command, with_flags=True):
    wanted = (each for each in command.params if with_flags or not getattr(each, "is_flag", False))
    return {name for each in wanted for name in (*each.opts, *each.secondary_opts)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses(page):
    for name, *words in typed(page):
        EVSEG.commands[name].make_context(name, words)
    for words in commands(spans(page)):
        parse_mention(*words)


@pytest.mark.parametrize("name", ["commands", "data", "project", "quality"])
def test_every_option_that_is_named_alone_exists(name):
    named = {
        word for span in spans(ROOT / f"docs/{name}.md") if span.startswith("--") for word in span.split()
    }
    known = {option for command in EVSEG.commands.values() for option in options(command)}
    assert {word for word in named if word.startswith("--")} <= known


@pytest.mark.parametrize(
    "mention", ["trian P", "train P [--minuets M]", "train --gpu", "stop P Q", "--verson"]
)
def test_a_misspelling_would_be_caught(mention):
    with pytest.raises(Exception, match=r"trian|No such option|Q"):
        parse_mention(*mention.split())


@pytest.fixture
def folders(shared_cohort, tmp_path, monkeypatch):
    """What the examples take the reader to have."""
    monkeypatch.chdir(tmp_path)
    for name, source in (
        ("scans", shared_cohort.images),
        ("masks", shared_cohort.labels),
        ("new_scans", shared_cohort.test_images),
        ("other_scans", shared_cohort.test_images),
        ("new_masks", shared_cohort.test_truth),
    ):
        shutil.copytree(source, name)
    Path("scans/synthetic_04.nii.gz").rename("scans/patient004.nii.gz")


def test_the_readmes_commands_run(evseg, folders):
    printed = ""
    for words in typed(ROOT / "README.md"):
        if words[0] not in ("demo", "view", "doctor"):  # Each has a test of its own.
            printed += evseg(*shlex.split(re.sub(r"--minutes \S+", "--steps 2", shlex.join(words)))).out
    assert "Mean Dice" in printed and Path("OUT/maps/synthetic_05/uncertainty.nii.gz").exists()


def test_the_python_examples_run_one_after_another(folders):
    names = {}
    for block in blocks(ROOT / "docs/python.md"):
        if block.info == "python":
            exec(re.sub(r"minutes=\d+", "steps=2", block.content), names)
    project, case = names["project"], names["case"]
    assert project.annotations.latest(case).origin.kind == "accepted"
    masks = (nib.load(f"{folder}/synthetic_05.nii.gz").dataobj for folder in ("OUT", "OUT2"))
    assert np.array_equal(*masks)
