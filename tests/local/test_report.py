"""The report, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests import toy
from tests.local.project import Project

pytestmark = pytest.mark.slow

HOSTILE = "</pre></title></svg><script>window.owned=1</script><img src=x onerror=window.owned=1>" + "W" * 80
TRAIN = f"""\
import json, os, random
x = json.load(open("config.json"))["x"]
print({HOSTILE!r})
assert x != "crash"
loss = (x == 0) + random.Random(os.environ["LABHAND_SEED"] + str(x)).gauss(0, 0.01)
json.dump({{"<b>$loss$": loss, {HOSTILE[:90]!r}: 1}}, open("results.json", "w"))
open(os.environ["LABHAND_OUT"] + "/<img src=x>", "w").close()
"""


def test_the_report_stands_alone_fits_a_phone_and_leads_from_numbers_to_receipts(tmp_path, chromium):
    search = json.dumps({"file": "config.json", "space": {"x": {"choices": [HOSTILE, "crash"]}}})
    project = Project(tmp_path).write(
        toy.SEARCH,
        {"train.py": TRAIN},
        metric="{name: <b>$loss$, goal: minimize}",
        search=search,
        prose=f"# `{HOSTILE}`\n\n{HOSTILE}\n",
    )
    status = project.run()
    alone = (tmp_path / "mailed.html").as_uri()
    shutil.copy(status["report"], tmp_path / "mailed.html")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 380, "height": 800})
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(alone)

        assert page.locator(".verdict h2").inner_text() == "Improved"
        assert f"{status['metric']['gain']:+.3g}" in page.locator(".figures").inner_text()
        assert page.locator("figure svg").count() == 2
        assert_links_resolve(page)
        assert_numbers_reveal_receipts(page, project.campaign)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert_hostile_text_is_text(page, project)
        for width in (380, 1400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (requests, complaints) == ([alone], [])


def assert_links_resolve(page):
    links = page.evaluate("[...document.querySelectorAll('a')].map(a => a.href.baseVal ?? a.getAttribute('href'))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(one => '#' + one.id)")
    assert len(links) > 40
    assert [link for link in links if ids.count(link) != 1] == []


def assert_numbers_reveal_receipts(page, campaign):
    run, drawn = campaign.certification_runs[0], campaign.certification_runs[-2]
    receipt = page.locator(f"#{run.id}")
    assert not receipt.is_visible()

    page.locator("td a", has_text=f"{run.metrics[campaign.metric.name]:.5g}").and_(
        page.locator(f"[href='#{run.id}']")
    ).first.click()

    receipt.wait_for()
    facts = (run.spec.commit, run.spec.command, run.spec.seed, run.receipt.machine, run.receipt.outputs[1].sha256)
    assert all(str(fact) in receipt.inner_text() for fact in (*facts, "UTC", "Exit status"))

    page.locator(f"svg a[*|href='#{drawn.id}']").last.click()

    page.locator(f"#{drawn.id}").wait_for()


def assert_hostile_text_is_text(page, project):
    assert page.locator("script, img").count() == 0
    assert page.evaluate("window.owned") is None
    assert "<script>" in page.locator("h1").inner_text()
    assert HOSTILE in page.locator(f"#{project.trials()['crash'].screens[0].id} pre").inner_text()
    assert "<b>$loss$" in page.locator("figure").first.text_content()
