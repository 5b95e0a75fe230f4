"""The review pages, in a real browser."""

import json
from pathlib import Path

import polars as pl
import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright

import kgpop
from kgpop.shapes.terms import literal
from tests import servers
from tests.conftest import program
from tests.world import WORLD, accepted, noisy_task, proposed, said, store_of, term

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
    for decision, verdict in (("accepted", "false"), ("rejected", "true")):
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


def test_questions_take_one_key_each_and_their_answers_survive_a_reload(show):
    graph, rows, _ = noisy_task(people=100)
    result = kgpop.populate(store_of(graph), rows, dry_run=True)
    page = show(result)
    expect(page.locator("#heading")).to_contain_text("a dry run")
    for key in "tfsft":
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#progress")).to_have_text("4 of 100 answered")
    with page.expect_download() as download:
        page.click("#download")
    labels = pl.read_ndjson(download.value.path())
    assert labels["verdict"].to_list() == ["true", "false", "false", "true"]
    assert labels.drop("verdict").equals(result.questions()[[0, 1, 3, 4]].select(labels.drop("verdict").columns))


def test_a_row_shows_its_sentence_its_links_and_its_evidence(show):
    store = store_of(WORLD + ':x rdfs:label "Gödel" . :city1 rdfs:label "Brünn" .')
    rows = [
        said("x birthPlace city1", 0.9, text="GODEL was born in Brünn.", source=one)
        for one in ("https://example.org/a", "<javascript:alert(1)>")
    ]
    page = show(kgpop.populate(store, [*rows, said("y team team1", 0.5)], dry_run=True))
    page.fill("#search", "godel")
    page.locator(".row summary").click()
    expect(page.locator(".row mark")).to_have_text(["GODEL", "Brünn"])
    assert {link.get_attribute("href")[:19] for link in page.locator(".row a").all()} == {
        "http://example.org/",
        "https://example.org",
    }
    expect(page.locator(".row .effect").first).to_contain_text("How sure the extractor was")
    page.locator("#threshold").fill("0.3")
    expect(page.locator("#outlook")).to_contain_text("0.30: about 2 ")
    for first in ("birthPlace", "team"):
        page.locator("#relations th button").first.click()
        expect(page.locator("#relations td").first).to_have_text(first)


def test_the_live_page_keeps_marks_in_the_ledger_and_writes_the_run(browser, on_disk, file):
    batch = file("batch.jsonl", "\n".join(json.dumps(said(f"n{n} team team1", 0.3)) for n in range(3)))
    with servers.kgpop_server(on_disk, batch) as server, browser.new_page() as page:
        page.goto(server.url)
        with page.expect_response("**/marks"):
            page.keyboard.press("t")
        page.reload()
        expect(page.locator('.row button.true[aria-pressed="true"]')).to_have_count(1)
        page.click("#write")
        expect(page.locator("#message")).to_contain_text("1 triples written in run")
    assert [run.triples for run in kgpop.runs(on_disk)] == [1]


def test_the_clues_page_answers_about_any_relation(show):
    page = show(kgpop.mine(store_of(WORLD + "".join(f":land{n} :capitál :city{n} ." for n in range(8)))))
    page.fill("#search", "birthplace")
    expect(page.locator("#relation")).to_contain_text("each birthPlace is an entity")
    expect(page.locator("#relation")).to_contain_text("At most 1 as a hard clue: 0 of 300 have more")
    page.fill("#search", "capital")
    expect(page.locator("#relation")).to_contain_text("one of them has under 10 entities")


def test_marking_reloading_and_writing_in_firefox(on_disk, file):
    batch = file("batch.jsonl", json.dumps(said("x team team1", 0.3)))
    firefox = Marionette(bin=program("firefox-esr"), headless=True, port=servers.free_port(), gecko_log="gecko.log")

    def shows(name, words):
        return Wait(firefox, 20).until(lambda _: words in firefox.find_element("id", name).text)

    try:
        firefox.start_session()
        with servers.kgpop_server(on_disk, batch) as server:
            firefox.navigate(server.url)
            firefox.find_element("css selector", "body").send_keys("t")
            firefox.find_element("id", "write").click()
            assert shows("message", "1 triples written")
            firefox.refresh()
            assert shows("download", "(1)")
    finally:
        firefox.cleanup()
