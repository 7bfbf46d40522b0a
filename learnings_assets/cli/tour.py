"""Ends the demo with what its run does not show: changes, a branch's handoff and a search."""

from learnings_assets.cli.console import say_wrapped
from learnings_assets.cli.reading import change_line
from learnings_assets.cli.search import result_lines
from learnings_assets.demo.history import TOUR_BRANCH, TOUR_PROJECT, TOUR_SEARCH
from learnings_assets.home.home import Home
from learnings_assets.recall import notes
from learnings_assets.recall.options import read_json
from learnings_assets.recall.projects import memory_of
from learnings_assets.search.ranking import Filter
from learnings_assets.services.search import search


def say_tour(home: Home) -> None:
    with home.published() as tables:
        sessions = tables.rows("report/select_sessions")
        changes = tables.rows("lookup/select_changes", ids=[session["id"] for session in sessions])
    agents = ", ".join(sorted({session["agent"] for session in sessions}))
    requests = {change["state"]: change for change in changes if change["pull_request"]}
    number = requests["open"]["pull_request"]
    checkout = home.paths.folder / "history" / "code" / TOUR_PROJECT
    start = read_json(f"{memory_of(str(home.paths.folder), str(checkout))}/{notes.START}")
    found = search(home, TOUR_SEARCH, Filter(), 1, by_meaning=False)
    sections = {
        f"What became of pull requests, as read from git (`learnings why '#{number}'`)": [
            change_line(change) for change in requests.values()
        ],
        f"The agents ({agents}) share one memory. A session on the branch {TOUR_BRANCH} is told": [
            line for _, lines in start["branches"][TOUR_BRANCH] for line in lines
        ],
        f'Anything that was said can be found (`learnings search "{TOUR_SEARCH}"`)': [
            line for text in result_lines(found) for line in text.splitlines()
        ],
    }
    for title, lines in sections.items():
        say_wrapped("", f"{title}:", *(f"  {line}" for line in lines))
