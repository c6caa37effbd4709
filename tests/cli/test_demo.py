import pytest
from matplotlib.image import imread


def test_the_demo_scores_held_out_cases_and_draws_them(evseg, sample_server, tmp_path):
    assert "on 6 cases" in evseg("demo", tmp_path, "--steps", "10").out
    assert imread(tmp_path / "demo.png").std() > 0.1
    assert not sample_server.requests


def test_real_scans_are_downloaded_on_request_and_credited(evseg, sample_server, tmp_path):
    printed = evseg("demo", tmp_path, "--sample", "hippocampus", "--steps", "2").out
    assert "3 hippocampus scans, 2 of them labelled" in printed and "on 1 case " in printed
    assert "CC BY-SA 4.0" in printed and "posterior" in printed
    assert imread(tmp_path / "demo.png").std() > 0.1


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("missing", "answered 404"),
        ("cut", "connection failed"),
        ("silent", "connection failed"),
        ("changed", "wrong checksum"),
    ],
)
def test_a_failed_download_gets_one_message_and_leaves_nothing(evseg, sample_server, tmp_path, fault, told):
    sample_server.fault = fault
    (message,) = evseg("demo", tmp_path / "demo", "--sample", "hippocampus", code=1).err.splitlines()
    assert told in message and f"put it in {tmp_path / 'cache'}" in message
    assert [path.name for path in tmp_path.rglob("*")] == ["cache"]


@pytest.mark.parametrize("options", ["--sample liver", "--sample hippocampus --minutes 1 --steps 1"])
def test_bad_options_are_refused_before_any_download(evseg, sample_server, tmp_path, options):
    evseg("demo", tmp_path / "demo", *options.split(), code=1)
    assert not sample_server.requests and not (tmp_path / "demo").exists()
