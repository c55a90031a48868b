"""The server's page, in a real browser."""

import pytest
from conftest import BROWSER, FIXTURES, serving
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")
MODELS = {"targets": "format-1-targets", "exam": "format-1-bundle", "two": "format-1-anaphora-opinions"}


@pytest.fixture(scope="module")
def url(bundle):
    folders = ",".join(f"{name}:{FIXTURES / folder}" for name, folder in MODELS.items())
    with serving(f"checkpoint={{mood:{bundle},{folders}}}") as (url, _):
        yield url


@pytest.fixture
def page(tab, url):
    """It must raise no error, and fetch nothing from elsewhere."""
    faults = []
    tab.on("pageerror", faults.append)
    tab.on("request", lambda request: request.url.startswith((url, "data:")) or faults.append(request.url))
    tab.goto(url)
    expect(tab.locator("#model option")).to_have_count(1 + len(MODELS))
    yield tab
    assert not faults


def ask(page, model, **fields):
    page.get_by_label("Model").select_option(model)
    for name, value in fields.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Predict").click()


def test_labels(page):
    ask(page, "mood", text="it was so great")
    expect(page.locator(".verdict")).to_have_text("positive")
    expect(page.locator("meter")).to_have_count(3)


def test_targets_are_marked_after_an_emoji_and_markup_stays_text(page):
    text = "🎉🎉 so <b>it</b> . the flight bad ."
    ask(page, "targets", text=text)
    expect(page.locator("mark[data-note=negative]").last).to_have_text("flight")
    assert page.locator(".text").text_content() == text
    expect(page.locator("#result b")).to_have_count(0)


def test_chains(page):
    ask(page, "two", text="user so the table . it was bad . user moved .")
    expect(page.locator("h2")).to_have_count(2)
    expect(page.locator("mark[data-note='2']")).to_have_text(["the table", "it"])


def test_a_grade_and_an_error(page):
    ask(page, "exam", answer="it was good party", question="so ?")
    expect(page.get_by_role("alert")).to_contain_text("needs a reference")
    ask(page, "exam", answer="it was good party", question="so ?", reference="good party")
    expect(page.locator(".verdict")).to_contain_text("out of 2")
    expect(page.locator("mark[data-note=covered]")).to_have_text("good party")


def test_the_api_docs(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/v2/health/live")).to_be_visible()
