"""`learnings doctor`."""

import msgspec
import typer

from learnings_assets.cli.console import AsJson, say, say_json
from learnings_assets.domain.errors import LearningsError
from learnings_assets.home.home import open_home
from learnings_assets.home.run_report import describe
from learnings_assets.hooks.main import EVENTS, FAULT
from learnings_assets.services.doctor.examine import Finding, examine


def doctor(as_json: AsJson = False) -> None:
    """Check the set-up, and give the remedy for each fault. It exits 1 if something is broken."""
    try:
        findings = examine(open_home(), EVENTS, FAULT)
    except (LearningsError, OSError) as error:
        findings = [Finding("settings", "broken", describe(error))]
    if as_json:
        say_json(msgspec.to_builtins(findings))
    else:
        for finding in findings:
            say(f"{finding.level:<8} {finding.check:<12} {finding.message} {finding.remedy}".rstrip())
    if any(finding.level == "broken" for finding in findings):
        raise typer.Exit(1)
