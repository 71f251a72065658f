import json
from pathlib import Path
from typing import NamedTuple

import pytest

from bagging._cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        return self.status == 2 and not self.out and all(word in self.err for word in words)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Call the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Done(exit_.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def penguins():
    return Path(__file__).parents[2] / "examples" / "penguins.csv"
