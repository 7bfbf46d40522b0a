"""The report in Chromium, on the demo's history and a session whose every text is markup."""

import shutil

import pytest

from learnings_assets.demo.history import write_history
from learnings_assets.demo.script import marked_summary
from learnings_assets.services.report import write_report
from learnings_assets.settings import save_settings

pytestmark = pytest.mark.second_tier
MARKUP = "</script><!--<script> <img src=x onerror=alert(1)> a\u2028b ]]> &amp; (c++"
ODD_ID, ODD_BRANCH = "__proto__?<i>#%", "</script><!--&\u2028'"
DISCOUNTS = "0f67ecb5-1fdc-5830-a725-4c96f5cf2ab3"
ROWS = ".listing li:not(.heading) > a"


def test_in_chromium(world):
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    folders = [str(folder) for folder in write_history(world.folder / "history", world.now)]
    save_settings(world.home_folder / "config.toml", {"transcript_folders": folders})
    odd = world.script(ODD_ID, "2024-05-06", branch=ODD_BRANCH).prompt(f"Café {MARKUP}")
    odd.edit("a.py").commit(MARKUP).reply("It is done.").save()
    world.put(
        "sessions/app/notes.md", f"---\nproject: app\n---\n{marked_summary('Written by hand, with no date.')}"
    )
    world.night()
    write_report(world.home(), file := world.home().paths.report)
    address, backgrounds, seen = file.as_uri(), set(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for options, checks in (
            ({"color_scheme": "light"}, (searching, sheets_and_history, changes, markup)),
            (
                {"color_scheme": "dark", "has_touch": True, "viewport": {"width": 390, "height": 844}},
                (phone,),
            ),
            ({"java_script_enabled": False}, (without_script,)),
        ):
            page = browser.new_page(offline=True, **options)
            page.on("request", lambda request: seen.append(request.url))
            page.on("console", lambda message: seen.append(message.text))
            page.on("pageerror", lambda error: seen.append(error.stack))
            for check in checks:
                page.goto(address)
                check(page, page.locator("dialog:visible"), expect)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        page = browser.new_page()
        page.goto(address)
        for session_id in world.column("select distinct session_id from sessions where day is not null"):
            page.evaluate("id => location.hash = encodeURIComponent(`session-${id}`)", session_id)
            expect(page.locator("dialog:visible")).to_contain_text(f"learnings show {session_id}")
            shown = page.locator("dialog:visible").text_content()
            for line, quote in world.rows(
                f"select first_line, quote from evidence where session_id = '{session_id}'"
            ):
                assert quote in shown and f".jsonl:{line}" in shown
    assert len(backgrounds) == 2 and set(seen) == {address}


def searching(page, sheet, expect):
    for heading in ("#week h1", "#inbox h3"):
        expect(page.locator(heading)).to_be_in_viewport()
    page.keyboard.press("/")
    counts = {"courier": 6, "DISCOUNT-codes": 2, "cafe": 1, "#18": 2, "src/money.ts": 1, "by hand date": 1}
    counts |= {'"charge of zero"': 1, '"zero of charge"': 0, DISCOUNTS[:8]: 1}
    for query, count in counts.items():
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(query)
        expect(page.locator(ROWS), query).to_have_count(count)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    for part in (
        "Allow one discount code",
        "verdict: file",
        "filed (open)",
        "#57",
        "Apply discount codes at",
    ):
        expect(sheet).to_contain_text(part)
    page.keyboard.press("Escape")
    expect(page.locator(ROWS)).to_be_focused()
    page.reload()
    expect(page.locator("nav input")).to_have_value(DISCOUNTS[:8])
    page.fill("nav input", "")
    page.select_option("[name=agent]", "copilot-cli")
    expect(page.locator(ROWS)).to_have_count(2)


def sheets_and_history(page, sheet, expect):
    page.get_by_title("2026-03-09: 2 sessions").click()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("ArrowLeft")
    expect(sheet.locator("h2")).to_contain_text("Sunday, 8 March 2026")
    sheet.locator(".rows > li > a").first.click()
    expect(sheet).to_contain_text("copilot")
    page.go_back()
    expect(sheet.locator("h2")).to_contain_text("Sunday, 8 March 2026")
    for close in (
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(20, 400),
        sheet.get_by_text("Close", exact=True).click,
    ):
        close()
        expect(sheet).to_have_count(0)
        assert page.evaluate("scrollY") == scrolled > 0
        page.go_back()
        expect(sheet).to_have_count(1)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Changes", exact=True).click()
    assert page.evaluate("scrollY") == 0
    page.go_back()
    page.wait_for_function(f"() => scrollY === {scrolled}")
    page.get_by_role("link", name="2024 in review").click()
    expect(sheet).to_contain_text("6 May 2024")
    page.keyboard.press("Escape")
    page.locator("#loose-ends li > a").first.click()
    expect(sheet.locator(".named")).to_be_in_viewport()
    sheet.locator(".named").get_by_role("link", name="ticket").click()
    expect(sheet.locator("blockquote")).to_contain_text("A loan can be renewed")


def changes(page, sheet, expect):
    page.get_by_role("link", name="Changes", exact=True).click()
    page.select_option("[name=state]", "merged")
    page.fill("nav input", "durable")
    page.locator(ROWS).click()
    page.reload()
    for part in ("Pull request #18", "Merged on 5 Mar 2026", "Released in v0.9.0", "2 sessions", "2 commits"):
        expect(sheet).to_contain_text(part)
    page.keyboard.press("Escape")
    expect(page.locator(ROWS)).to_have_text("Keep webhooks across deploys")
    page.goto(f"{page.url.partition('#')[0]}#change-%")
    expect(sheet).to_contain_text("No single change")


def markup(page, sheet, expect):
    page.fill("nav input", "</script><!-- (c++")
    page.locator(ROWS).click()
    for part in (MARKUP, ODD_BRANCH, ODD_ID):
        expect(sheet).to_contain_text(part)
    sheet.locator(".boxed a").click()
    expect(sheet.locator("h2")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0


def phone(page, sheet, expect):
    expect(page.locator(".tally a").first).to_be_in_viewport()
    assert page.locator("#activity svg:visible").count() == 5
    day = page.get_by_title("2026-02-14: 1 session")
    assert min(day.bounding_box()["width"], day.bounding_box()["height"]) >= 44
    day.tap()
    sheet.locator(".rows > li > a").tap()
    expect(sheet).to_contain_text("Add holds as one queue")
    assert sheet.evaluate("sheet => sheet.scrollWidth") == 390
    sheet.get_by_text("Close", exact=True).tap()
    for name in ("Sessions", "Changes", "Overview"):
        page.get_by_role("link", name=name, exact=True).tap()
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def without_script(page, sheet, expect):
    page.get_by_title("Week 10 of 2026").click()
    expect(sheet.locator("h2")).to_contain_text("Week 10 of 2026")
    sheet.get_by_text("Close", exact=True).click()
    expect(sheet).to_have_count(0)
