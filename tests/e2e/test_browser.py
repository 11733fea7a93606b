"""The HTML report, as Chromium shows it."""

from support import Response
from support.browser import Browser

OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"


def demo_report(bench):
    bench.kontrak("demo", "--fault", "race", "--only", "idempotency.concurrent", "--only", "idempotency.mismatch",
                  "--only", "sender.retries", "--only", "rate.enforced", "--only", "lifecycle.transitions",
                  "--report", "report.html").exits(1)
    return bench.folder / "report.html"


def assert_fits_a_phone(browser, report):
    browser.open(report, width=360)
    browser.value(OPEN_ALL)
    assert browser.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    # A card clips what sticks out of it, so that would be lost rather than scrolled to.
    assert browser.value("[...document.querySelectorAll('.card, .inside, pre')]"
                         ".filter(e => e.scrollWidth > e.clientWidth).map(e => e.outerHTML.slice(0, 200))") == []


def assert_loaded_only(browser, report):
    assert [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")] == [report.as_uri()]
    assert browser.seen("Log.entryAdded") + browser.seen("Runtime.exceptionThrown") == []


def test_report_works_without_scripts(bench):
    browser, report = Browser(bench), demo_report(bench)
    browser.open(report, scripts=False)
    assert not browser.value("document.documentElement.classList.contains('scripted')")
    assert browser.shown(".verdict strong") == ["fail"]
    assert len(browser.shown(".item")) == 20 and browser.shown(".check") == []

    browser.click("#only-fail")
    assert browser.shown(".item > summary code") == ["contract-1", "release-3"]
    browser.click(".item > summary")
    assert set(browser.shown(".check > summary .badge")) == {"fail"}
    browser.click(".check > summary")
    assert browser.shown("figcaption b") == ["The race"]
    assert browser.shown(".again pre")[0].startswith("curl ") and browser.shown("button") == []

    browser.open(report, scripts=False)
    browser.press("Tab")
    assert browser.value("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    browser.press("Enter")
    assert len(browser.shown(":target")) == 1

    browser.open(report, scripts=False)
    browser.value("document.querySelector('#only-all').focus()")
    browser.press("ArrowRight")
    assert len(browser.shown(".item")) == 2

    browser.open(report, scripts=False)
    browser.emulate(media="print")
    assert len(browser.shown(".check .facts")) == browser.value("document.querySelectorAll('.check').length") > 0
    assert len(browser.shown(".overview .row")) == 20
    assert browser.shown(".again pre") and browser.shown(".filter") == []


def test_report_fits_the_reader(bench):
    browser, report = Browser(bench), demo_report(bench)
    browser.open(report)
    light = browser.value(BACKGROUND)
    browser.emulate(scheme="dark")
    assert browser.value(BACKGROUND) != light

    browser.click("#only-fail")
    browser.click(".check > summary")
    browser.value("void (navigator.clipboard.writeText = async text => { window.copied = text })")
    browser.click("button")
    assert [browser.value("window.copied")] == browser.shown(".again pre")
    assert_loaded_only(browser, report)

    assert_fits_a_phone(browser, report)
    assert set(browser.shown("figcaption b")) == {"The race", "The storm", "The gaps between attempts", "The lifecycle"}
    assert browser.value("[...document.links].every(link => document.querySelector(link.hash))")


def test_hostile_text_stays_text(bench):
    browser, listener = Browser(bench), bench.serve()
    markup = f"</pre></svg>\"'><script>window.ran=1</script><img src={listener.url} onerror=window.ran=1><!--"
    target = bench.serve(Response(200, markup.encode() + b"\x1b[2J\xe2\x80\xae\xff" + b"w" * 3000, [("X-Note", markup)]))
    bench.scenario(target.url, "- {send: {path: /}, expect: {headers: {X-Note: plain}}}", "--report", "report.html").exits(1)
    report = bench.folder / "report.html"

    assert_fits_a_phone(browser, report)
    assert markup + "\\u001b[2J\\u202e\ufffd" in "".join(browser.shown("pre"))
    assert browser.value("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]
    assert_loaded_only(browser, report)

    # Were the escaping ever to fail, the page's policy would still hold.
    report.write_text(report.read_text().replace("<main>", "<main>" + markup.removesuffix("<!--")))
    browser.open(report)
    assert browser.value("[window.ran, document.images.length]") == [None, 1]
    assert listener.requests == []
