import pytest
from evidential_seg.cli import main


@pytest.fixture
def evseg(capsys):
    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert exit.value.code == code, printed.err
        return printed

    return run
