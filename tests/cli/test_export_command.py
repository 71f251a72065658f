from pathlib import Path

import numpy as np
import onnxruntime


def test_export_says_how_to_give_the_input(run, penguins):
    run("fit", penguins, "--target", "species", "--members", 10, "--seed", 0)
    done = run("export", "penguins.bag")
    assert done.status == 0
    assert "0 for 'Biscoe', 1 for 'Dream', 2 for 'Torgersen'" in done.out
    gentoo = np.array([[0, 48, 15, 220, 5400, np.nan, 2008]])
    assert onnxruntime.InferenceSession("penguins.onnx").run(["prediction"], {"X": gentoo}) == [["Gentoo"]]
    summary = run("export", "penguins.bag", "-o", "other.onnx", "--json").json()
    assert summary["classes"] == ["Adelie", "Chinstrap", "Gentoo"]
    assert Path(summary["file"]).read_bytes() == Path("penguins.onnx").read_bytes()


def test_export_refuses_other_learners_and_its_own_input(run, penguins):
    run("fit", penguins, "--target", "species", "--members", 2, "--learner", "knn")
    assert run("export", "penguins.bag").refused("NeighborsClassifier")
    assert run("export", "penguins.bag", "-o", "penguins.bag").refused("overwrite")
    assert run("export", "penguins.bag", "-o", "new.csv").refused("End it in .onnx")
    assert [path.name for path in Path().iterdir()] == ["penguins.bag"]
