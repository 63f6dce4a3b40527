"""A report of every kind, opened in headless Chromium."""

import os
import re
import shutil
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import bench
from bench.core import exhibits as show
from bench.core.outcome import Check, Outcome, Result
from bench.core.units import NUMBER, Label, Metric
from bench.experiments.base import KINDS
from bench.report import page as page_module
from bench.report import write_report
from bench.robots.picture import arm_picture
from bench.scenario.sources import built_in

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"),
]
SAMPLES = Path(__file__).parents[1] / "formats/v1"
HOSTILE = '</script><img src=x onerror="alert(1)"><!-- & \u2028 "\''
STEP = {"kind": "bias", "signal": "position", "joints": ["elbow"], "size": 0.005, "start": 3}
BRIEF = {"episodes": 1, "duration": 4, "monitor.episodes": 2, "monitor.duration": 10}
ONE_FAULT = BRIEF | {"faults": [STEP]}
PROFILE = {"robot": "scara"}

SCENARIOS = {
    "motion": ("scara_sensor_faults", ONE_FAULT | {"episodes": 2, "expect.tool_error": {"max": 1e-4}}),
    "sweep": (
        "scara_sensor_faults",
        ONE_FAULT | {"sweep": {"faults.0.size": [1e-9, 0.02]}, "name": "a_long_name_" * 8},
    ),
    "alignment": ("puma560_alignment", {"arms": 2, "poses": 40, "targets": 20}),
    "classifiers": (
        "scara_classifiers",
        {
            "data.faults_per_class": 4,
            "data.samples_per_fault": 40,
            "folds": 2,
            "svm": {"particles": 2, "iterations": 2},
        },
    ),
    "design": ("puma560_design", {"samples": 256, "grid": 3}),
    "detectability": (
        "scara_detectability",
        BRIEF | {"duration": 20, "trials": 5, "kinds": ["bias", "drift"]},
    ),
    "fault_coverage": (
        "scara_fault_coverage",
        {"trials": 2, "faults": [{"kind": "stuck", "signal": "position"}]},
    ),
    "ik": ("planar_ik", {"targets": 300, "anfis": {"samples": 400, "rules": 9, "epochs": 3}}),
}


@cache
def model():
    return bench.calibrate([bench.simulate("scara", 20, episode=n) for n in (1, 2)], profile=PROFILE)


def log(name, faults=(), episode=3):
    """Ten seconds of a SCARA, stamped in Unix time."""
    run = bench.simulate("scara", 10, episode=episode, faults=faults)
    bench.write_log(name, replace(run, time=run.time + 1.7e9 + 86_400 * episode, wrench_time=None))
    return name


def search():
    bench.search(
        "scara_sensor_faults", "faults.0.size", 1e-7, 0.01, max_runs=7, settings=ONE_FAULT, out="out", jobs=1
    )


def score():
    Path("events.csv").write_text(f"start,end\n{1.7e9 + 3 * 86_400 + 3},{1.7e9 + 3 * 86_400 + 5}\n")
    bench.score(log("today.csv", [STEP]), model=model(), events="events.csv", out="out")


def align():
    arm = bench.load_robot("puma560")
    rng = np.random.default_rng(0)
    poses = rng.uniform(arm.lower, arm.upper, (40, 6))
    points = rng.normal([arm_picture(arm, pose + 0.01).points[-1] for pose in poses], 5e-5)
    header = ",".join([*(f"{joint}.position" for joint in arm.joints), "x,y,z"])
    np.savetxt("points.csv", np.hstack([poses, points]), delimiter=",", header=header, comments="")
    bench.align("points.csv", "puma560", report="out")


def rank():
    Path("arms.csv").write_text(
        "arm,reach (m),mass (kg),price\nA,0.9,20,31\nB,1.3,33,45\nC,0.5,11,23\nD,0.8,25,40\n"
    )
    bench.rank("arms.csv", costs=["price"], out="out")


COMMANDS = {
    "diagnose": lambda: bench.diagnose(log("today.csv", [STEP]), model(), out="out"),
    "wear": lambda: bench.diagnose([log(f"day{n}.csv", episode=n) for n in (3, 4, 5)], model(), out="out"),
    "score": score,
    "search": search,
    "fit": lambda: bench.fit([log(f"day{n}.csv", episode=n) for n in (3, 4, 5)], profile=PROFILE, out="out"),
    "align": align,
    "rank": rank,
    "indices": lambda: bench.indices("puma560", samples=1024, out="out"),
    "train": lambda: bench.train(SAMPLES / "trials.csv", "picks.model", out="out"),
}
MAKERS = COMMANDS | {
    kind: partial(bench.run, name, settings=settings, out="out", jobs=1)
    for kind, (name, settings) in SCENARIOS.items()
}

# What a reader cannot see whole: text that overflows, a box beyond the screen, or a number on two lines.
CLIPPED = """() => {
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    const edge = document.documentElement.clientWidth;
    const splitsNumber = (cell) => [...cell.childNodes].some(node => node.nodeType === Node.TEXT_NODE &&
        [...node.data.matchAll(/\\d[\\d.,]*\\d/g)].some(({0: digits, index}) => {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + digits.length);
            return range.getClientRects().length > 1;
        }));
    const cut = [...document.querySelectorAll("td, th, dd, dt, pre, h1, li")].filter(cell => {
        const box = cell.getBoundingClientRect();
        const frame = (cell.closest("figure") ?? cell).getBoundingClientRect();
        return box.width && (box.right > Math.min(edge, frame.right) + 1
            || cell.scrollWidth > cell.clientWidth + 1 || (cell.matches("td, dd") && splitsNumber(cell)));
    });
    return document.documentElement.scrollWidth > edge ? ["the page"] : cut.map(cell => cell.textContent);
}"""
DEAD_LINKS = (
    "[...document.links].filter(link => !document.getElementById(link.hash.slice(1))).map(link => link.text)"
)
BRIGHTNESS = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] / 255"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("BENCH_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium on PATH, or its path in BENCH_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """Opens the report under ``out``. No page may log a message, raise a dialog or request anything."""
    monkeypatch.chdir(tmp_path)
    pages, complaints = [], []

    def open_report(**options):
        (report,) = Path("out").resolve().rglob("report.html")
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        own = ("data:", report.as_uri())
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        page.goto(report.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def results(monkeypatch):
    """The results from which pages are made."""
    seen, draw = [], page_module.html_page
    monkeypatch.setattr(page_module, "html_page", lambda result: seen.append(result) or draw(result))
    return seen


def without_unit(exhibits):
    """The names of the columns and axes whose numbers have no declared unit."""
    for each in exhibits:
        names = []
        if isinstance(each, show.Table):
            columns = zip(each.columns, *each.rows, strict=True)
            names = [name for name, *cells in columns if any(isinstance(cell, float) for cell in cells)]
        elif isinstance(each, show.Card):
            names = [name for name, cell in each.facts.items() if isinstance(cell, float)]
        elif isinstance(each, show.Plot):
            layers = [layer for panel in each.panels for layer in panel.layers]
            names = [panel.y_label for panel in each.panels]
            names += [layer.label for layer in layers if getattr(layer, "values", None) is not None]
            names += [each.x_label] * (not any(isinstance(layer, show.Bars) for layer in layers))
        elif isinstance(each, show.Heatmap) and not each.categories:
            names = [each.value_label]
        yield from (f"{each.title}: {name}" for name in names if not isinstance(name, Label))
        yield from without_unit(getattr(each, "exhibits", ()))


def examine(page, result):
    for width, scheme in [(1280, "light"), (1280, "dark"), (390, "dark"), (390, "light")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.evaluate("new Promise(requestAnimationFrame)")
        assert page.evaluate(CLIPPED) == []
        assert (page.evaluate(BRIGHTNESS) < 0.5) == (scheme == "dark")
    assert page.evaluate(DEAD_LINKS) == []
    assert page.locator("h1 .verdict").inner_text() == result.verdict
    assert page.locator(".unmet a").count() == sum(
        not check.passed and bool(check.note) for check in result.checks
    )
    assert str(Path.cwd()) not in page.content()
    assert [name for name in result.metrics if not isinstance(result.meanings.get(name), Metric)] == []
    assert list(without_unit(result.outcome.sections)) == []


def test_every_kind_of_scenario_is_opened():
    # These train for too long, so only the built-in scenarios of --full open them.
    assert set(KINDS.all()) - set(SCENARIOS) == {"capillary_recognition", "capillary_recovery"}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_report_stands_alone_fits_both_screens_and_gives_every_unit(visit, results, kind):
    MAKERS[kind]()
    examine(visit(), results[-1])


@pytest.mark.acceptance
def test_so_do_the_built_in_scenarios(visit, results, size):
    for name in size(["scara_sensor_faults"], built_in()):
        shutil.rmtree("out", ignore_errors=True)
        bench.run(name, out="out")
        examine(visit(), results[-1])


def spike_report(text="elbow"):
    time = np.arange(3000) / 100
    panel = show.Panel(
        Label(text, "rad"), [show.Line(time, 7.0 * (time == 20), text), show.Rule("x", 20, text)]
    )
    exhibits = [show.Plot(text, Label("Time", "s"), [panel], text), show.Table(text, [text], [[text]])]
    outcome = Outcome(text, {text: 1}, [show.Section(text, [show.Folded("Plots", exhibits)])])
    check = Check(text, False, text, show.Note(text, "Plots", 20.0))
    write_report(Path("out"), Result(text, outcome, [check], meanings={text: Metric(NUMBER, text)}))


def point_at(page, fraction):
    """Moves the pointer that far across the plot, and gives the values that it reads there."""
    page.locator(".u-over").scroll_into_view_if_needed()
    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + fraction * box["width"], box["y"] + box["height"] / 2, steps=2)
    return page.locator(".tooltip").inner_text()


def time_at(page, fraction):
    return float(re.match(r"Time \(s\): (\S+)", point_at(page, fraction))[1])


def test_a_failed_check_opens_its_evidence_at_its_moment_and_plots_zoom(visit):
    spike_report()
    page = visit()
    page.click(".unmet a")
    assert point_at(page, 0.5) == "Time (s): 20\nelbow: 7"
    assert time_at(page, 0.25) == pytest.approx(19.5, abs=0.02)
    page.click("text=Show all")
    assert time_at(page, 0.25) == pytest.approx(7.5, abs=0.3)
    page.mouse.down()
    point_at(page, 0.5)
    page.mouse.up()
    assert time_at(page, 0.02) == pytest.approx(7.5, abs=0.4)
    assert time_at(page, 0.98) == pytest.approx(15, abs=0.4)


def test_users_text_stays_text_inside_scripts_too(visit):
    spike_report(HOSTILE)
    page = visit()
    page.click(".unmet a")
    assert "onerror" in point_at(page, 0.5)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.locator("td").text_content() == HOSTILE


def test_without_scripts_the_picture_shows_the_spike_and_its_mark(visit):
    spike_report()
    page = visit(java_script_enabled=False)
    page.click("summary:text('Plots')")
    frame, curve = (page.locator(name).bounding_box() for name in (".frame", ".frame path"))
    assert curve["height"] > 0.8 * frame["height"]
    assert page.locator(".mark span").inner_text() == "elbow"
