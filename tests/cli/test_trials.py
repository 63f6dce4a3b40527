import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

HEADER = "trial,label,time,fx,fy,fz,tx,ty,tz"


def rows(labels=("seated", "jammed <b>"), count=8, step=0.01, seed=0):
    rng = np.random.default_rng(seed)
    lines = []
    for trial in range(count):
        wrench = rng.normal(0, 0.05, (20, 6))
        wrench[8:, 2] += 5 + 30 * (trial % len(labels))
        for row, values in enumerate(wrench.round(3)):
            lines.append(
                f"t{trial},{labels[trial % len(labels)]},{row * step:g},{','.join(map(str, values))}"
            )
    return lines


def save(lines, name="trials.csv", header=HEADER):
    Path(name).write_text("\n".join([header, *lines]), encoding="utf-8")
    return name


def labels(finished):
    assert finished.code == 0, finished.err
    return {entry["trial"]: entry["label"] for entry in finished.json["trials"]}


EXPECTED = {f"t{trial}": ("seated", "jammed <b>")[trial % 2] for trial in range(8)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from bench.api.trials import train

    folder = tmp_path_factory.mktemp("trained")
    train(save(rows(), folder / "trials.csv"), folder / "model", validate=False)
    return folder / "model"


def test_train_reports_its_cross_validation(cli):
    finished = cli("train", save(rows()), "--model", "m", "--out", "report", "--json")
    assert finished.code == 0
    assert (finished.json["accuracy"], finished.json["confusion"]) == (1, [[4, 0], [0, 4]])
    assert json.loads(Path("report/result.json").read_text())["metrics"] == {"accuracy": 1}
    assert "jammed <b>" not in Path("report/report.html").read_text(encoding="utf-8")


def test_recognize_needs_no_labels_and_heeds_none(cli, model):
    bare = [line.replace(",seated", "").replace(",jammed <b>", "") for line in rows(seed=1)]
    assert (
        labels(cli("recognize", save(bare, header=HEADER.replace("label,", "")), "--model", model, "--json"))
        == EXPECTED
    )
    assert labels(cli("recognize", save(rows(("x", "y"), seed=1)), "--model", model, "--json")) == EXPECTED


def test_rows_in_any_order_from_a_european_spreadsheet(cli, model):
    lines = [
        line.replace(",", ";").replace(".", ",") for line in np.random.default_rng(0).permutation(rows())
    ]
    name = save(lines, header="\ufeffLine 3 picks\n" + HEADER.title().replace(",", ";"))
    assert labels(cli("recognize", name, "--model", model, "--json")) == EXPECTED


def test_a_label_may_be_written_once_and_in_any_case(cli):
    lines = [
        line if i % 20 == 0 else line.replace("seated", "" if i % 2 else "Seated")
        for i, line in enumerate(rows())
    ]
    finished = cli("train", save(lines), "--model", "m", "--no-validate", "--json")
    assert finished.json["labels"] == {"jammed <b>": 4, "seated": 4}


def test_a_trial_number_is_the_same_with_a_decimal_point(cli, model):
    lines = [line[1:].replace(",", ".0,", i % 2) for i, line in enumerate(rows(count=2))]
    assert labels(cli("recognize", save(lines), "--model", model, "--json")) == {
        "0": "seated",
        "1": "jammed <b>",
    }


def with_cell(row, column, text):
    lines = rows()
    cells = lines[row].split(",")
    cells[column] = text
    return [*lines[:row], ",".join(cells), *lines[row + 1 :]]


@pytest.mark.parametrize(
    ("lines", "header", "message"),
    [
        (rows(("seated",)), HEADER, "at least two classes, but every trial is labelled 'seated'"),
        ([line.rsplit(",", 2)[0] for line in rows()], HEADER[:-6], "no column named 'ty', 'tz'"),
        (with_cell(30, 5, "nan"), HEADER, "trials.csv:32, column 'fz'"),
        (with_cell(30, 5, ""), HEADER, "the cell is empty"),
        (with_cell(30, 5, "1e100"), HEADER, "trial 't1' has fz = 1e+100"),
        (with_cell(30, 1, "other"), HEADER, "more than one label"),
        (with_cell(30, 0, ""), HEADER, "every row must name its trial"),
        (rows() * 2, HEADER, "has the time 0 twice"),
        (rows(("seated", "jammed", "")), HEADER, "trial 't2' has no label"),
        (rows()[:21], HEADER, "too few samples"),
    ],
)
def test_bad_trials_train_nothing(cli, lines, header, message):
    finished = cli("train", save(lines, header=header), "--model", "m")
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert not Path("m").exists()


def test_a_far_rate_gets_no_labels(cli, model):
    finished = cli("recognize", save(rows(step=0.1)), "--model", model)
    assert (finished.code, finished.out) == (2, "")
    assert "sampled at 10 Hz, far from the model's 100 Hz" in finished.err


def test_wrong_options_and_files_are_refused(cli):
    name = save(rows())
    assert "would overwrite the input" in cli("train", name, "--model", name).err
    assert "'svm'" in cli("train", name, "--model", "m", "--method", "smv").err
    assert "not a model file" in cli("recognize", name, "--model", name).err


JUNK = st.sampled_from(["", ",", "\n", '"', "-", "e308", "e-320", "nan", "\0", ";", "é", "9" * 30])


@given(st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 60), JUNK), min_size=1, max_size=3))
def test_a_damaged_file_ends_in_labels_or_a_message(cli, model, edits):
    text = "\n".join([HEADER, *rows(count=2)])
    for at, length, junk in edits:
        text = text[:at] + junk + text[at + length * (length > 40) :]
    assert cli("recognize", save([], header=text), "--model", model).code in (0, 2)
    assert cli("train", "trials.csv", "--model", "m", "--method", "qda").code in (0, 2)
