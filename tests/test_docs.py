"""The manual and the examples run, and the manual's links lead somewhere."""

import doctest
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bagging
import bagging.dask
import bagging.datasets
import bagging.sampling

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (bagging, bagging.sampling, bagging.datasets, bagging.dask)
    for name in module.__all__
    if callable(getattr(module, name))
}


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_code_blocks_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "page"}
    for block in blocks(page):
        exec(compile(block, page.name, "exec"), names)
    assert any(getattr(value, "__module__", name).startswith("bagging") for name, value in names.items())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("path", PUBLIC)
def test_docstrings_describe_every_argument(path):
    public = PUBLIC[path]
    public = public.draw if public is bagging.sampling.Sampler else public
    section = re.search(
        r"^Parameters\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.getdoc(public), re.DOTALL | re.MULTILINE
    )
    headings = re.findall(r"^[^\s:][^:\n]*", section[1] if section else "", re.MULTILINE)
    described = set(re.findall(r"\w+", " ".join(headings)))
    assert described == set(inspect.signature(public).parameters) - {"self"}


@pytest.mark.parametrize("path", PUBLIC)
def test_docstrings_have_an_example_that_holds(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = PUBLIC[path]
    example = doctest.DocTestParser().get_doctest(public.__doc__, {public.__name__: public}, path, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


@pytest.mark.parametrize("path", PUBLIC)
def test_the_reference_names_all_that_is_public(path):
    assert re.search(rf"\b{PUBLIC[path].__name__}[(`]", (ROOT / "docs" / "reference.md").read_text("utf-8"))


@pytest.mark.parametrize(
    ("script", "pattern"),
    [
        ("command_line.sh", r"species,prediction,lower,upper\nGentoo,5\d\d\d.*\nAdelie,3\d\d\d"),
        (
            "bank_campaign.py",
            r"customers earns -.*\n.*chosen ones earns \d,\d\d\d\.\n.*threshold 0\.(09|1[01])",
        ),
        ("support_tickets.py", r"0\.[89]\d on later tickets\.\n(8[5-9]|9[0-5])% of.*\n.*words\(message\)"),
        ("rare_class.py", r"balanced: finds [89]\d% of the class, AUC 0\.9"),
        ("from_scikit_learn.py", r"test rows: 0\.9.*\nmembers: 5"),
        (
            "forest_from_scikit_learn.py",
            r"(?s)test rows: 0\.[89].*standing: bill_depth_mm body_mass_g\nBrier score: 0\.[01]",
        ),
    ],
)
def test_examples(script, pattern, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["sh" if script.endswith(".sh") else sys.executable, ROOT / "examples" / script]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert re.search(pattern, done.stdout)
