"""The report: what it says, that users' text stays text, and how it behaves in Chromium."""

import json
import re
from datetime import date, timedelta
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.archive.machines import Heartbeat, write_heartbeat
from learnings_assets.domain.text.strings import dollars
from learnings_assets.report import calendar, charts
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.forget import forget_session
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
        self.texts, self.tags, self.links, self._open = {}, [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        assert named.get("id") not in self.texts
        assert not [name for name in named if name.startswith("on") or name == "src"]
        self.tags.append(tag)
        self.links |= {named["href"]} if "href" in named else set()
        self.texts |= {named["id"]: ""} if "id" in named else {}
        self._open += [(tag, named.get("id"))] * (tag not in ("meta", "link", "input", "br"))

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, data):
        for name in {name for _, name in self._open} - {None}:
            self.texts[name] = re.sub(r"\s+", " ", self.texts[name] + data)


def report_of(world):
    write_report(home := world.home(), home.paths.report)
    page = Page(home.paths.report.read_text("utf-8"))
    data = json.loads(page.texts["data"])
    drawn = {
        f"#{noun}-{row.get('id')}"
        for noun, table in (("session", "parts"), ("item", "items"), ("change", "changes"))
        for row in data[table]
    }
    links = {unquote(link.partition("?")[0]) for link in page.links}
    assert links - {f"#{name}" for name in page.texts} - drawn <= {
        "#-",
        "#top",
        "#sessions",
        "#changes",
        "data:,",
    }
    assert page.tags.count("script") == 2 and not {"img", "iframe"} & set(page.tags)
    return page.texts | {"data": data}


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


def test_it_opens_on_the_week_and_what_needs_attention_and_leads_down_to_the_lines(lived):
    texts = report_of(lived)
    assert list(texts)[:2] == ["week", "attention"]
    assert "This week 9 to 15 March 2026" in texts["week"] and "Worked on s1" in texts["week"]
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
    assert {cited["quote"] for item in texts["data"]["items"] for cited in item["evidence"]} >= {
        *lived.column("select quote from evidence union select quote from lineage")
    }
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
    assert MARKUP in {item["text"] for item in texts["data"]["items"]}


def test_an_old_history_shows_its_latest_week_and_every_year_and_flags_broken_seals(world):
    for name, when in (("first", "2024-12-31"), ("second", "02-02"), ("third", "02-03")):
        world.chat(name, when)
    world.put("rollups/annual/2021.md", "---\nsessions: 1\n---\n### Summary\nA quiet year.\n")
    world.night()
    texts = report_of(world)
    assert "The latest week with work 2 to 8 February 2026" in texts["week"] and "broken-seals" not in texts
    assert all(f"{year} in review" in texts["calendar"] for year in (2021, 2024, 2026))

    edited = world.archive / "rollups/weekly/2026-W06.md"
    edited.write_text(edited.read_text().replace("2 sessions", "20 sessions"))
    (world.archive / "rollups/daily/2026-02-03.md").unlink()
    for next_step in (lambda: world.night(may_fail=True), lambda: None):  # a run need not have seen it
        texts = report_of(world)
        assert "2026-02-03, 2026-W06" in texts["broken-seals"] and "sealed" in texts["2026-02-02"]
        assert "edited after sealing" in texts["2026-W06"] and "deleted after sealing" in texts["2026-02-03"]
        next_step()


@pytest.mark.parametrize(
    "rule", ["zebra", "/code/app/zebra", pytest.param(None, marks=pytest.mark.second_tier)]
)
def test_an_excluded_or_forgotten_session_is_nowhere(world, monkeypatch, rule):
    folder = {"zebra": "/code/zebra", None: "/code/app"}.get(rule, rule)
    world.stated("kept", "02-02", problems=[f"{STALL} (unresolved)"])
    problems = ["Zebra keys leak into the log (unresolved)"]
    for day in ("03-03", "03-09"):
        world.stated(f"zebra{day}", day, folder, problems=problems).commit("Hide zebra keys").save()
    world.night()
    assert "zebra" in str(report_of(world))
    if rule:
        monkeypatch.setenv("LEARNINGS_EXCLUDE", rule)
    for day in ("03-03", "03-09") * (not rule):
        forget_session(world.home(), f"zebra{day}")
    texts = report_of(world)
    assert "zebra" not in world.home().paths.report.read_text("utf-8").lower()
    assert STALL in texts["loose-ends"] and "Worked on kept" in texts["2026-02-02"]
    assert "late data" not in texts["attention"] and "Of 1 session" in texts["attention"]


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


@given(st.dictionaries(DAYS, st.integers(1, 500), max_size=6))
def test_the_calendar_holds_every_day_with_sessions_once_under_its_weekday(counts):
    weeks = [days for month in calendar.months(counts) for _, days in month.weeks]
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
