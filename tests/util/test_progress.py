import sys

from bagging._util import progress


def test_only_slow_work_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "monotonic", iter([0, 1, 20, 20, 21]).__next__)
    with progress.progress_if_slow(4, "Work") as advance:
        for _ in range(4):
            advance(1)
    assert capsys.readouterr() == ("", "Work: 50%\n")


def test_a_terminal_gets_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(progress, "monotonic", iter([0, 3, 3]).__next__)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_if_slow(4, "Work") as advance:
        advance(1)
        advance(2)
    assert "75%" in capsys.readouterr().err
