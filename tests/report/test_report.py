"""The report: what it says, that users' text stays text, and how it behaves in Chromium."""

import re
import shutil
from datetime import date, timedelta
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.archive.machines import Heartbeat, write_heartbeat
from learnings_assets.domain.text.strings import dollars
from learnings_assets.report import calendar, charts
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.report import write_report
from tests.pipeline.test_patterns import failing

STALL = "Uploads stall at the last part"
MARKUP = (
    "<img src=x onerror=alert(1)> </style><script>alert(2)</script> [a](javascript:b) {{ 7 * 7 }} __init__"
)


class Page(HTMLParser):
    """Each id with the text inside it, and every tag and link."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.tags, self.links, self._open = {}, set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        assert named.get("id") not in self.texts
        assert not [name for name in named if name.startswith("on") or name == "src"]
        self.tags.add(tag)
        self.links |= {named["href"]} if "href" in named else set()
        self.texts |= {named["id"]: ""} if "id" in named else {}
        self._open += [(tag, named.get("id"))] * (tag not in ("meta", "link"))

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, data):
        for name in {name for _, name in self._open} - {None}:
            self.texts[name] = re.sub(r"\s+", " ", self.texts[name] + data)


def report_of(world):
    write_report(home := world.home(), home.paths.report)
    page = Page(home.paths.report.read_text("utf-8"))
    assert page.links - {f"#{name}" for name in page.texts} <= {"#-", "#top", "data:,"}
    assert not page.tags & {"script", "img", "iframe"}
    return page.texts


@pytest.fixture
def lived(world):
    """Two months with a filed ticket, one in review, a pattern and a silent machine."""
    world.chat("old", "02-02", "/code/site").shell("ls").save()
    world.stated("s1", "03-09", problems=[f"{STALL} (unresolved)"], discoveries=[MARKUP])
    for day in (3, 4, 5):
        failing(world, f"fails{day}", f"03-0{day}")
    world.night()
    write_heartbeat(world.archive, Heartbeat("laptop", date(2026, 2, 20)))
    world.night()
    return world


def test_it_opens_on_what_needs_attention_and_leads_down_to_the_lines(lived):
    texts = report_of(lived)
    assert next(iter(texts)) == "attention"
    assert STALL in texts["loose-ends"] and "open loose end · 5 Mar" in texts["inbox"]
    assert texts["inbox"].split()[0] == str(len(lived.rows("from tickets where state = 'review'")))
    assert "1 pattern to act on" in texts["unactioned"] and "laptop Nothing since 20 Feb" in texts["silent"]
    assert "Monday, 9 March 2026" in texts["2026-03-09"] and "Worked on s1" in texts["2026-03-09"]
    assert all(name in texts["review"] for name in ("Week 11 of 2026", "March 2026", "5sessions"))
    assert "of 3 tool calls" in texts["activity"] and "app 4 sessions" in texts["activity"]
    assert "site 1 session" in texts["activity"]
    assert "2026-03-04: 1 session" in texts["patterns"] and "Nothing was spent" in texts["spend"]
    rows = lived.rows("select ticket_id, session_id, transcript, first_line, quote from lineage")
    assert len({row[0] for row in rows}) >= 3
    for ticket_id, session_id, transcript, line, quote in rows:
        assert all(
            part in texts[f"ticket-{ticket_id}"] for part in (session_id, f"{transcript}:{line}", quote)
        )


def test_users_text_stays_text(world):
    folder = "/code/<b>&\"a'"
    world.stated(
        "<i>s1", "03-09", folder, problems=[f"{MARKUP} (unresolved)"], decisions=[f"{MARKUP} (human)"]
    )
    world.chat("s2", "03-09")
    world.put(
        "rollups/daily/2026-01-05.md",
        f"---\nsessions: 1\n---\n### Summary\n{MARKUP}\n\n## <u>Mine\n- {MARKUP}\n",
    )
    world.put("patterns/ptr-007.md", f"---\nstatus: pattern\n---\n### Description\n{MARKUP}\n")
    world.night()
    texts = report_of(world)
    (ticket,) = [name for name in texts if name.startswith("ticket-") and "bug" in texts[name]]
    for name in ("loose-ends", "2026-03-09", "2026-01-05", "pattern-ptr-007", ticket):
        assert MARKUP in texts[name], name


def test_spend_adds_up(world, model):
    world.chat("s1", "03-09")
    world.night()
    shown = report_of(world)["spend"]
    assert f"{dollars(model.billed_usd)}in all" in shown and "2026-03-10, summarize: $" in shown


def test_an_empty_home_and_one_with_no_rollups_yet(world):
    assert "Start with `learnings run`" in world.cli("report", status=1).stderr
    world.night()
    assert "Nothing needs attention" in report_of(world)["attention"]
    world.chat("s1", "03-09")
    catch_up(world.home())
    assert "no rollup yet" in report_of(world)["2026-03-09"]


def test_the_file_is_private_and_a_bad_place_for_it_is_named(world):
    world.chat("s1", "03-09")
    world.night()
    file = world.folder / "new folder" / "ü.html"
    assert str(file) in world.cli("report", "--out", file).stdout
    assert file.stat().st_mode & 0o077 == 0 and "Explain s1" in file.read_text("utf-8")
    assert "not a regular file" in world.cli("report", "--out", file.parent, status=2).stderr
    assert f"{file}/x cannot be written" in world.cli("report", "--out", file / "x", status=1).stderr


DAYS = st.dates(date(2000, 1, 1), date(2099, 12, 31))


@given(st.dictionaries(DAYS, st.integers(1, 500), max_size=6), DAYS)
def test_the_calendar_holds_every_day_with_sessions_once_under_its_weekday(counts, last):
    weeks = [days for month in calendar.months(counts, last) for _, days in month.weeks]
    shown = [(column, day) for days in weeks for column, day in enumerate(days) if day and day.shade]
    assert sorted((day.date, day.session_count) for _, day in shown) == sorted(counts.items())
    assert all(day.date.weekday() == column and day.shade <= calendar.SHADES for column, day in shown)


@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.sampled_from([0, 0.0004, 0.3, 1, 250])), min_size=1, max_size=5
    ),
    st.booleans(),
)
def test_any_amounts_are_drawn_as_a_bar_each(amounts, is_standalone):
    rows = [{"day": date(2024, 1, 1) + timedelta(n), "series": "triage", "amount": usd} for n, usd in amounts]
    days = [row["day"] for row in rows]
    frame = charts.Frame(min(days), max(days), 360, 200, is_standalone)
    drawn = ElementTree.fromstring(charts.spending_chart(frame, rows))
    bars = [bar for bar in drawn.iterfind(".//{*}rect") if "rx" in bar.attrib]
    spent = [p for p in frame.periods(16) if any(row["amount"] and p.holds(row["day"]) for row in rows)]
    assert len(bars) == len(spent)
    assert ElementTree.fromstring(charts.timeline(frame, [("p", "pattern", days)], True)).findall(
        ".//{*}circle"
    )


@pytest.mark.second_tier
def test_in_chromium_offline_in_light_and_dark_on_a_laptop_and_a_phone(lived):
    from playwright.sync_api import expect, sync_playwright

    report_of(lived)
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    address, backgrounds, seen = lived.home().paths.report.as_uri(), set(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for width, scheme in ((1280, "light"), (360, "dark")):
            page = browser.new_page(
                viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True
            )
            page.on("request", lambda request: seen.append(request.url))
            page.on("console", lambda message: seen.append(message.text))
            page.goto(address)
            expect(page.locator("#inbox h3")).to_be_in_viewport()
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.locator("#activity svg:visible").count() == 3

            page.get_by_title("2026-03-09: 1 session").first.click()
            scrolled = page.evaluate("scrollY")
            expect(page.get_by_role("heading", name="Monday, 9 March 2026")).to_be_in_viewport()
            page.get_by_role("link", name="Earlier").click()
            expect(page.get_by_role("heading", name="Thursday, 5 March 2026")).to_be_in_viewport()
            page.get_by_role("link", name="Close", exact=True).click()
            assert page.evaluate("scrollY") == scrolled > 0

            page.locator("#tickets").get_by_role("link", name=STALL).click()
            expect(page.locator("blockquote:visible")).to_contain_text(STALL)
    assert len(backgrounds) == 2 and set(seen) == {address}
