"""Times the offline analyst on a session and on one ten times as long, both with text that is hard on
regular expressions. The ratio should stay near ten."""

import time
from itertools import count

from learnings_assets.analysts.offline.summarize import summarize
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.turns import Turns

FILLERS = ("a", "a ", "/a", "`", "[", '"', "<<a ", "1", ".", "a.", "\n", "*", "a=b ", "-")


def session(scale: int) -> list[Event]:
    events, lines = [], count(1)

    def add(kind, text, **fields):
        line = next(lines)
        events.append(Event(kind, str(line), line, "t.jsonl", line, text, **fields))

    def shell(command, output, is_error=False):
        add("call", command, action="shell")
        add("result", output, ref=events[-1].id, is_error=is_error)

    for job in range(500 * scale):
        shell(f"./job{job}", "ModuleNotFoundError: No module named 'yaml'", is_error=True)
        add("call", "a.py", action="edit")
    for filler in FILLERS:
        text = filler * (600 * scale // len(filler))
        add("prompt", text)
        shell("make", f"KeyError: {text}", is_error=True)
        shell(f"git commit -m {text}", text)
        add("reply", text)
        add("compaction", text * 10)
    return events


def seconds(scale: int) -> float:
    events = session(scale)
    began = time.process_time()
    summarize(Turns(events))
    return time.process_time() - began


if __name__ == "__main__":
    short, long = seconds(1), seconds(10)
    print(f"analyst           {short:.2f} s, and {long / short:.1f} times that for ten times the session")
