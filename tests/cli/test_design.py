import csv
import json
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pytest

CLEAN = "arm,reach,payload,price\nshort,0.85,5,24.5\nlong,1.3,10,41.25\nlight,0.5,3,19\nodd,0.9,2.5,45\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def table(text, name="arms.csv"):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.acceptance
def test_indices_of_the_nominal_puma(cli):
    document = cli("indices", "puma560", "--out", "out", "--json").json
    expected = [0.2193, 0.5572, 0.2422, 0.4889, 0.1222, 0.1311]
    np.testing.assert_allclose(list(document["indices"].values()), expected, atol=1e-3)
    assert all(0 < document["errors"][name] < 3e-4 for name in document["indices"])
    assert "Dexterity over the workspace" in Path("out/report.html").read_text()


def test_an_ambiguous_tip_lists_the_choices_and_one_of_them_works(cli, data):
    urdf = data / "urdf/plain/oems__dual_panda.urdf"
    refused = cli("indices", urdf)
    assert refused.code == 2
    assert "panda_1" in refused.err
    assert "panda_2" in refused.err
    assert "7 joints" in cli("indices", urdf, "--tip", "panda_2_link8", "--samples", 100).out


@pytest.mark.parametrize(
    "arguments", [["puma"], ["scara", "--samples", "0"], ["scara", "--norm", "two"], ["scara", "--tip", "x"]]
)
def test_bad_input_to_indices(cli, arguments):
    assert cli("indices", *arguments).code == 2


@pytest.mark.acceptance
def test_tables_as_spreadsheets_save_them_rank_as_the_clean_one(cli):
    european = CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    book = openpyxl.Workbook()
    for row in [["Arms of 2026"], [], ROWS[0], *([name, *map(float, cells)] for name, *cells in ROWS[1:])]:
        book.active.append(row)
    book.save("arms.xlsx")
    files = [
        table("\ufeff" + european, "european.csv"),
        table(
            "Arms of 2026;;;\r\n;;;\r\n" + european.replace("light", ";;;\r\nlight") + ";;;\r\n", "titled.csv"
        ),
        table(CLEAN.replace(",", "\t"), "tabs.csv"),
        table(CLEAN.removeprefix("arm"), "no_corner.csv"),
        table(CLEAN.replace("short", ",m,kg,$\nshort"), "units.csv"),
        "arms.xlsx",
    ]
    expected = cli("rank", table(CLEAN), "--cost", "price", "--json").json
    assert [row["name"] for row in expected["ranking"]] == ["long", "short", "light", "odd"]
    for file in files:
        assert cli("rank", file, "--cost", "Price", "--json").json == expected
    capitals = cli("rank", table(CLEAN.upper()), "--cost", "price", "--json").json
    assert [row["wins"] for row in capitals["ranking"]] == [row["wins"] for row in expected["ranking"]]


@pytest.mark.acceptance
@pytest.mark.parametrize("cell", ["", "n/a", "10 kg", "nan", "inf", "#DIV/0!"])
def test_a_gap_or_text_names_its_cell(cli, cell):
    refused = cli("rank", table(CLEAN.replace(",10,", f",{cell},")), "--out", "out")
    assert refused.code == 2
    assert "arms.csv:3, column 'payload' (cell C3)" in refused.err
    assert not list(Path().glob("out/*"))


@pytest.mark.acceptance
def test_names_stay_text_in_every_output(cli):
    hostile = ["=1+1", "<b>bold</b>", "[red]x[/red]", "$\\frac$"]
    text = "name,=2+2,<i>,$\\b$\n" + "".join(
        f"{name},{at},{at**2},{-at}\n" for at, name in enumerate(hostile)
    )
    printed = cli("rank", table(text), "--out", "out")
    assert printed.code == 0
    assert all(name in printed.out for name in hostile)
    assert {row["name"] for row in json.loads(Path("out/result.json").read_text())["ranking"]} == set(hostile)
    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;bold" in page
    assert "<b>bold" not in page
    cells = [cell for row in openpyxl.load_workbook("out/ranking.xlsx").active for cell in row]
    assert {"=1+1", "=2+2"} <= {cell.value for cell in cells}
    assert all(cell.data_type != "f" for cell in cells)
    written = [cell for row in csv.reader(Path("out/ranking.csv").read_text().splitlines()) for cell in row]
    assert "'=1+1" in written
    assert not any(cell.startswith("=") for cell in written)


def test_a_column_of_remarks_is_left_out_and_named(cli):
    remarks = ["notes", "checked", "", "on loan", ""]
    text = "".join(f"{row},{remark}\n" for row, remark in zip(CLEAN.splitlines(), remarks, strict=True))
    document = cli("rank", table(text), "--json").json
    assert document["ranking"] == cli("rank", table(CLEAN), "--json").json["ranking"]
    assert "are not criteria: notes" in document["notes"][0]


def test_the_reports_command_gives_the_same_ranking(cli):
    options = "--method kpca-gaussian --cost price --weight reach=2 --good long --poor odd --poor light"
    first = cli("rank", table(CLEAN), *options.split(), "--out", "out", "--json").json
    command = json.loads(Path("out/result.json").read_text())["command"]
    assert cli(*(shlex.split(command) if isinstance(command, str) else command)[1:], "--json").json == first


def test_one_file_can_be_written_but_never_over_the_table(cli):
    assert cli("rank", table(CLEAN), "--out", "ranked.csv").code == 0
    assert Path("ranked.csv").read_text().splitlines()[1].startswith("long,1,")
    for out in ("ranking.csv", "."):
        assert cli("rank", table(CLEAN, "ranking.csv"), "--out", out).code == 2
        assert Path("ranking.csv").read_text() == CLEAN


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, ["--cost", "prize"], "did you mean 'price'"),
        (CLEAN, ["--method", "pac"], "did you mean 'pca'"),
        (CLEAN, ["--weight", "reach"], "COLUMN=WEIGHT"),
        (CLEAN, ["--weight", "reach=-1"], "greater than or equal to 0"),
        (CLEAN.replace("payload", "reach"), [], "2 columns are named 'reach'"),
        (CLEAN.replace("long", ""), [], "cell A3"),
        ("arm,reach,mass\nshort,1,5 kg\nlong,2,9 kg\n", [], "cell C2"),
        ("arm,reach\n", [], "no data rows"),
        ("", [], "empty"),
        ("arm\na\nb\n", [], "arms.csv"),
    ],
)
def test_bad_input_to_rank(cli, text, options, message):
    refused = cli("rank", table(text), *options)
    assert refused.code == 2
    assert message in refused.err


@pytest.mark.acceptance
def test_a_damaged_table_ends_in_a_result_or_exit_2(cli, size):
    rng = np.random.default_rng(0)
    pieces = [b",", b";", b"\n", b'"', b"", b" ", b"\x00", b"\xff", b"1e999", b"-", b"\t", b"\r", b"0", b"%"]
    codes = set()
    for _ in range(size(60, 2000)):
        damaged = bytearray(CLEAN.encode())
        for at in rng.integers(len(damaged), size=rng.integers(1, 5)):
            damaged[at : at + rng.integers(4)] = pieces[rng.integers(len(pieces))]
        Path("arms.csv").write_bytes(damaged)
        codes.add(cli("rank", "arms.csv", "--json").code)
    assert codes == {0, 2}


def test_the_report_of_one_column_has_no_loadings(cli, tmp_path):
    table = tmp_path / "reach.csv"
    table.write_text("name,reach\nA,1\nB,3\nC,3\n")
    assert cli("rank", table, "--out", tmp_path / "out").code == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert "2 of 3 rows tie for first by the default method" in page
    assert "Loadings" not in page
