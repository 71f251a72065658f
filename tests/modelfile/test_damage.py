"""A wrong file gets a ValueError, or else gives a model that the kernels can walk."""

import copy
import pickle
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from rewriting import pack, unpack
from samples import rng

import bagging
from bagging._cli import main
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS
from bagging._state.migrations import FORMAT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

SAVED = Path(__file__).parent / "saved" / f"format-{FORMAT}"
TABLE = pl.read_csv(SAVED / "table.csv")[:40]
NAMES = ["classes.bag", "votes.bag", "numbers.bag", "targets.bag", "linear.bag", "tree.bag", "network.bag",
         "networks.bag", "neighbors.bag", "neighborhoods.bag", "ridge.bag", "logistic.bag", "forest.bag",
         "extra_trees.bag", "auto_classes.bag", "auto_numbers.bag"]  # fmt: skip
# These share most of their parts with the files above, so they get fewer tries.
VARIANTS = ["withheld.bag", "raw.bag", "levels.bag", "distilled.bag", "boosted.bag", "boosters.bag",
            "copies.bag", "threshold.bag", "survival.bag", "auto_counts.bag"]  # fmt: skip
ODD_VALUES = [None, True, -1, 0, 1, 2, 3, 2**31, 10**30, 0.5, float("nan"), "", "trees", "linear",
              "encoded", "prediction", [], [[]], [0, 0], {}, {"tuple": []}, {"dict": [[[], 1]]},
              {"any": [[], 1]}]  # fmt: skip
TRIES = 150  # for each file


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def change_document(document, entries, draw):
    everywhere = list(places(document))
    (node, key), (other, other_key) = (everywhere[k] for k in draw.integers(len(everywhere), size=2))
    match draw.integers(5):
        case 0:
            del node[key]
        case 1:
            node[key], other[other_key] = copy.deepcopy(other[other_key]), copy.deepcopy(node[key])
        case 2 if isinstance(node[key], int):
            node[key] += int(draw.choice([-1, 1]))
        case _:
            node[key] = ODD_VALUES[draw.integers(len(ODD_VALUES))]
    # Unused entries would give the change away.
    for name in entries.keys() - {node[key] for node, key in places(document) if isinstance(node[key], str)}:
        del entries[name]


def change_array(document, entries, draw):
    name = draw.choice([name for name, array in entries.items() if array.size])
    array = entries[name].copy()
    at, other = draw.integers(array.size, size=2)
    match draw.integers(6), array.dtype.kind:
        case 0, _:
            array = [array[:-1], np.repeat(array, 2, axis=0), array[None], array[:0], array.ravel()[0, ...]][
                at % 5
            ]
        case 1, "u" | "f":
            array = array.astype(["i8", "f2", ">f8", ">u4", "?", "U3", "O"][at % 7])
        case 2 | 3, "u":
            array = array.astype(np.uint64)
            array.flat[at] = [0, array.flat[at] + 1, array.max() + 1, 2**31, 2**32, 2**64 - 1][other % 6]
        case 2 | 3, "f":
            array.flat[at] = [np.nan, np.inf, -np.inf, -1, 0, 1e38][other % 6]
        case _:
            array.flat[[at, other]] = array.flat[[other, at]]
    entries[name] = array


def assert_walkable(forest):
    """Every index that a kernel reads, checked a node at a time."""
    for nodes, table, subsets, _ in forest.trees:
        assert table.shape[1] == forest.task.n_outputs
        for at, (value, child, test) in enumerate(nodes.tolist()):
            assert 0 <= test >> FLAG_BITS < forest.columns.width
            assert at < child < len(nodes) - 1 if child > 0 else -child <= len(table) and test == 0
            if test & CATEGORY:
                assert 0 <= value < value + subsets[int(value)] < len(subsets)
            if child <= 0 and forest.task.classify:
                assert value in range(forest.task.n_outputs)


def use(model):
    if hasattr(model, "bags_"):
        assert "blend" in repr(model.leaderboard_)
        for bag in model.bags_.values():
            assert_all_walkable(bag)
    assert_all_walkable(model)
    for method in (
        "predict",
        "predict_proba",
        "predict_members",
        "predict_interval",
        "predict_quantiles",
        "predict_set",
        "predict_std",
    ):
        with suppress(ValueError):
            if hasattr(model, method):
                getattr(model, method)(TABLE)
    if hasattr(model, "predict_survival"):
        with suppress(ValueError):
            curves = model.predict_survival(TABLE, [0, 10, 40])
            assert not ((curves < 0) | (curves > 1)).any()
    for member in getattr(model, "estimators_", [model]):
        if isinstance(member, bagging.ForwardSelection):
            assert member.coef_.size
        else:
            assert member.export_text() if hasattr(member, "export_text") else member.n_features_in_


def assert_all_walkable(model):
    state = model._fitted()
    spread = getattr(state, "residual_scale", None)
    for forest in [getattr(state, "members", state), spread and spread.forest]:
        if hasattr(forest, "trees"):
            assert_walkable(forest)


@pytest.mark.parametrize("change", [change_document, change_array])
@pytest.mark.parametrize("name", NAMES + VARIANTS)
def test_right_checksums_and_wrong_contents(name, change, tmp_path):
    assert_refused_or_usable(SAVED / name, change, tmp_path, tries=TRIES if name in NAMES else TRIES // 3)


@pytest.mark.parametrize("change", [change_document, change_array])
def test_wrong_contents_of_a_survival_forest(change, tmp_path):
    model = bagging.SurvivalForest(3, min_samples_leaf=4, random_state=0)
    bagging.save(
        model.fit(TABLE["a", "gappy", "town"], TABLE["corner", "group"]),
        tmp_path / "whole.bag",
        with_rows=True,
    )
    assert_refused_or_usable(tmp_path / "whole.bag", change, tmp_path)


@pytest.mark.parametrize("change", [change_document, change_array])
def test_wrong_contents_of_format_1(change, tmp_path):
    assert_refused_or_usable(SAVED.parent / "format-1" / "numbers.bag", change, tmp_path, version=1)


def test_a_saved_pipeline_that_is_damaged(tmp_path):
    document, entries = unpack(SAVED / "pipeline.bag")
    [(name, whole)] = entries.items()
    for inner in (b"", whole[: len(whole) // 2], whole.replace(b"Pipeline", b"Pipelinx")):
        with pytest.raises(ValueError, match="Cannot load"):
            bagging.load(pack(tmp_path / "m.bag", document, {name: inner}))
    for seed in range(20):
        changed, kept = copy.deepcopy(document), dict(entries)
        change_document(changed, kept, rng(seed))
        with suppress(ValueError):
            assert len(bagging.load(pack(tmp_path / "m.bag", changed, kept))) == 2


def assert_refused_or_usable(path, change, tmp_path, version=FORMAT, tries=TRIES):
    whole, refused = unpack(path), 0
    for seed in range(tries):
        document, entries = copy.deepcopy(whole[0]), dict(whole[1])
        change(document, entries, rng(seed))
        try:
            model = bagging.load(pack(tmp_path / "m.bag", document, entries, format=version))
        except ValueError:
            refused += 1
        else:
            use(model)
    assert tries / 3 < refused < tries


def test_the_command_survives_a_wrong_description_of_the_columns(tmp_path):
    (document, entries), statuses = unpack(SAVED / "command.bag"), set()
    TABLE.write_csv(data := tmp_path / "t.csv")
    for seed in range(TRIES):
        attributes = copy.deepcopy(document["attributes"])
        change_document(attributes, {}, rng(seed))
        path = pack(tmp_path / "m.bag", document | {"attributes": attributes}, entries)
        with pytest.raises(SystemExit) as done:
            main(["evaluate", str(path), str(data)] if seed % 3 else ["show", str(path)])
        statuses.add(done.value.code)
    assert statuses == {0, 2}


def test_any_changed_byte_is_noticed_or_harmless(tmp_path):
    whole, path = (SAVED / "selection.bag").read_bytes(), tmp_path / "m.bag"
    expected = pickle.dumps(bagging.load(SAVED / "selection.bag"))
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with suppress(ValueError):
            assert pickle.dumps(bagging.load(path)) == expected
    for at in range(4, len(whole), 29):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="damaged or incomplete"):
            bagging.load(path)


@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        ("steps", 0, "steps holds a number"),
        ("steps", 200, "steps leads out of a tree"),
        ("steps", 2, "steps does not reach every node"),
        ("columns", 3, "columns holds a number that is not from 0 to 2"),
        ("leaves", 3, "leaves holds a number that is not from 0 to 2"),
        ("mixed_classes", 3, "mixed_classes holds a number"),
        ("mixed_leaves", 0.123, "does not add up to 1"),
        ("thresholds", np.nan, "holds NaN"),
        ("subset_sizes", 2, "subset_places has shape"),
        ("subset_bits", 255, "names a level that its column lacks"),
    ],
)
def test_the_message_names_the_wrong_part_of_a_tree(part, value, message, tmp_path):
    document, entries = unpack(SAVED / "tree.bag")
    entries[document["fitted"]["members"]["blocks"][0][part]].flat[0] = value
    with pytest.raises(ValueError, match=message):
        bagging.load(pack(tmp_path / "m.bag", document, entries))


def test_foreign_newer_and_altered_files(tmp_path):
    path, (document, entries) = tmp_path / "m.bag", unpack(SAVED / "tree.bag")
    assert bagging.load(pack(path, document, entries)).get_depth() == 4
    with pytest.raises(ValueError, match="format 1000, from a newer version"):
        bagging.load(pack(path, {"unknown": "to us"}, {}, format=1000))
    with pytest.raises(ValueError, match=r"checksum of 'model\.json' is wrong"):
        bagging.load(pack(path, document, {}, sha256={"model.json": "0"}))
    with pytest.raises(ValueError, match="does not use its entry"):
        bagging.load(pack(path, document, entries | {"../extra": b""}))
    with pytest.raises(ValueError, match="may not set 'predict'"):
        bagging.load(pack(path, document | {"attributes": {"predict": 1}}, entries))
    with ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "")
    with pytest.raises(ValueError, match="not a model file"):
        bagging.load(path)
    for content in (b"", b"a,b\n1,2\n", (SAVED / "classes.pickle").read_bytes()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a model file"):
            bagging.load(path)
    with pytest.raises(FileNotFoundError):
        bagging.load(tmp_path / "none.bag")


def test_a_newer_pickle_is_refused():
    model = bagging.load(SAVED / "tree.bag")
    state = model.__getstate__()
    state["fitted state"]["format"] += 1
    with pytest.raises(ValueError, match="newer version"):
        model.__setstate__(state)
