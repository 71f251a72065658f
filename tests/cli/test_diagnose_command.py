import pytest

import bagging


def test_four_learners_on_a_mixed_table(run, penguins):
    results = run("diagnose", penguins, "--target", "species", "--members", 2, "--json").json()
    assert [result["learner"] for result in results] == ["tree", "mlp", "knn", "linear"]
    assert all(result["single_error"] < 0.08 for result in results)
    assert set(results[0]) == {
        "learner",
        "single_error",
        "bagged_error",
        "standard_error",
        "instability",
        "verdict",
    }


def test_the_command_gives_what_the_library_gives(run, penguins):
    frame = bagging.read_table(penguins).drop_nulls("body_mass_g")
    expected = bagging.diagnose(
        bagging.TreeRegressor(), frame.drop("body_mass_g"), frame["body_mass_g"], random_state=0
    )
    arguments = "diagnose", penguins, "--target", "body_mass_g", "--learner", "tree"
    [result] = run(*arguments, "--json").json()
    assert result["bagged_error"] == pytest.approx(expected.bagged_error)
    assert "Bag it." in run(*arguments).out


def test_a_long_table_is_sampled_with_a_note(run, penguins):
    done = run(
        "diagnose", penguins, "-t", "species", "--learner", "tree", "--max-rows", 100, "--weight", "year"
    )
    assert "100 of 344 rows" in done.err
    assert "on 100 rows" in done.out


def test_too_few_groups(run, penguins):
    assert run("diagnose", penguins, "-t", "species", "--group", "island").refused("5 groups")
