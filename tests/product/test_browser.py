"""Reports, opened in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import bench
from bench.scenario.sources import built_in

# One of each sort of picture and table, at a small size.
QUICK = {
    "scara_sensor_faults": {"sweep": {"faults.0.size": [0.002, 0.02]}, "name": "a_long_name_" * 8},
    "planar_design": {},
    "planar_ik": {},
}
QUIET = ["--disable-quic", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture
def page():
    program = os.environ.get("BENCH_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium on PATH, or its path in BENCH_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET).new_page(
            viewport={"width": 360, "height": 740}
        )


@pytest.mark.acceptance
def test_reports_stand_alone_and_fit_a_phone(page, tmp_path, size):
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)
    page.on("request", lambda request: requests.append(request.url))
    for name, settings in size(QUICK, {name: {} for name in built_in()}).items():
        (report,) = bench.run(name, out=tmp_path, settings=settings).reports
        requests.clear()
        page.goto(report.as_uri())
        assert messages == []
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        verdict = page.locator("h1 .verdict")
        assert (verdict.inner_text(), verdict.bounding_box()["y"] < 100) == ("Passed", True)
        pictures = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.width])")
        assert pictures
        assert all(natural > 0 and shown >= 300 for natural, shown in pictures)
