"""Runs the doctor's checks."""

from collections.abc import Sequence

from msgspec import Struct

from learnings_assets.domain.errors import LearningsError
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import describe
from learnings_assets.services.doctor import copy_checks, data_checks, project_checks, setup_checks
from learnings_assets.services.doctor.checking import Level


class Finding(Struct, frozen=True):
    check: str
    level: Level
    message: str
    remedy: str = ""


def examine(home: Home, events: Sequence[str], hook_fault: str) -> list[Finding]:
    """Return the findings of every check. A check that raises counts as broken, and stops no other."""
    paths, settings, clock = home.paths, home.settings, home.clock
    checks = {  # generators, so each runs only in the loop, where its errors are caught
        "home": data_checks.check_home(paths, home.repository),
        "hooks": setup_checks.check_hooks(paths, clock, events, paths.folder / hook_fault),
        "agents": setup_checks.check_agents(paths),
        "timer": setup_checks.check_timer(paths, settings, clock),
        "remote": setup_checks.check_remote(home.repository),
        "host": setup_checks.check_host(paths, settings),
        "trackers": setup_checks.check_trackers(paths, settings),
        "projects": project_checks.check_projects(paths, settings),
        "copies": copy_checks.check_copies(paths, home.digests),
        "analyst": setup_checks.check_analyst(paths, settings),
        "database": data_checks.check_database(paths),
        "files": data_checks.check_files(paths),
        "transcripts": data_checks.check_transcripts(paths, settings, clock, home.report, home.digests),
    }
    findings = []
    for name, results in checks.items():
        try:
            findings += [Finding(name, *found) for found in results]
        except LearningsError as error:  # its message ends in the remedy
            findings.append(Finding(name, "broken", describe(error)))
        except Exception as error:
            findings.append(
                Finding(name, "broken", f"{describe(error)}.", "Put that right, and run this again.")
            )
    return findings
