"""The review pages, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import kgpop
from kgpop.shapes.terms import literal
from tests.conftest import program
from tests.world import WORLD, accepted, noisy_task, proposed, store_of, term

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser):
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or problems.append(request.url))

    def open_page(result):
        result.save_html("page.html")
        page.goto(Path("page.html").resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert not problems


def test_labels_from_a_large_page_change_the_next_run(show):
    graph, rows, _ = noisy_task(people=5100)
    store = store_of(graph)
    first = kgpop.populate(store, rows, dry_run=True)
    page = show(first)
    assert first.summary["candidates"] > 30_000
    expect(page.locator(".row")).to_have_count(100)
    for decision, verdict in (("accepted", "wrong"), ("rejected", "right")):
        page.select_option("#decision", decision)
        expect(page.locator("#shown")).to_contain_text(f"{first.summary[decision]:,} of")
        page.locator(f".row button.{verdict}").first.click()
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("labels.jsonl")
    second = kgpop.populate(store, rows, labels="labels.jsonl", dry_run=True)
    changed = second.decisions.filter(second.decisions["reason"].str.starts_with("labelled")).join(
        first.decisions, on=["subject", "predicate", "object"]
    )
    assert sorted(changed.select("decision_right", "decision").rows()) == [
        ("accepted", "rejected"),
        ("rejected", "accepted"),
    ]
    assert accepted(first) != accepted(second)


def test_markup_shows_as_text_and_a_conflict_as_a_picture(show):
    store = store_of(WORLD + f":p1 rdfs:label {literal(HOSTILE)} .")
    page = show(
        kgpop.populate(
            store,
            [
                *proposed("p1 birthPlace city2 0.9", "x team team1 0.9"),
                (term("y"), term("note"), literal(HOSTILE), 0.9, HOSTILE),
            ],
        )
    )
    page.fill("#search", "ONERROR")
    expect(page.locator(".row")).to_have_count(2)
    for row in page.locator(".row").all():
        row.locator("summary").click()
        expect(row).to_contain_text(HOSTILE)
    expect(page.locator(".evidence svg")).to_contain_text("city1")
    assert (page.title(), page.locator("img").count()) == ("kgpop decisions", 0)


def test_the_clues_page(show, world):
    page = show(kgpop.mine(world))
    expect(page.locator("#map rect")).to_have_count(7 * 7)
    page.locator('#map rect[fill="#b9452f"]').first.hover()
    expect(page.locator("#reading")).to_contain_text("share 0: hard clue")
    expect(page.locator("#limits")).to_contain_text("subject of birthPlace")


def test_an_audit_shows_its_suspects_first(show):
    page = show(kgpop.audit(store_of(WORLD + ":p1 :team :land1 .")))
    expect(page.locator(".row").first).to_contain_text("p1 team land1")
    expect(page.locator("#order")).to_contain_text("Most suspect first")
