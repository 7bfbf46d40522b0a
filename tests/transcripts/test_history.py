from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from learnings_assets.demo.history import write_history
from tests.transcripts.support import Machine, sessions_of


@pytest.mark.parametrize(
    "now",
    [
        datetime(2026, 3, 8, 0, 0, 1, tzinfo=ZoneInfo("America/Los_Angeles")),
        datetime(2026, 11, 1, 8, 51, tzinfo=ZoneInfo("America/Los_Angeles")),
        datetime(2027, 1, 1, 23, 59, tzinfo=ZoneInfo("Pacific/Kiritimati")),
    ],
)
def test_the_demo_history_is_read_whole_and_ends_before_now(tmp_path, now):
    machine = Machine(tmp_path, *write_history(tmp_path / "history", now))
    sessions = machine.scan()
    latest = max(event.at for events in sessions.values() for event in events)
    assert (now - timedelta(days=1)).timestamp() < latest <= now.timestamp()
    assert sorted(len(sessions_of(events, now.tzinfo)) for events in sessions.values()) == [1] * 22 + [2]
    assert machine.faults() == []
