"""Checks that no repository is split into two projects, and that git reads the checkouts."""

import shlex
from itertools import combinations

from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import is_same_remote
from learnings_assets.home.paths import Paths
from learnings_assets.repositories.checkouts import has_commit, live_checkout
from learnings_assets.services.doctor.checking import Results, open_snapshot
from learnings_assets.settings import Settings


def check_projects(paths: Paths, settings: Settings) -> Results:
    with open_snapshot(paths) as tables:
        namings = tables.select(Naming, "transcripts/select_namings")
        began = {
            (row["project"], row["root"]): row for row in tables.rows("transcripts/select_first_namings")
        }
    here = [naming for naming in namings if naming.machine == settings.machine and naming.root]
    live = {root: live_checkout(root) for root in {naming.root for naming in here if naming.is_repository}}
    for checkout in (found for found in live.values() if found and found.refusal):
        yield (
            "warning",
            f"git will not read {checkout.root}: {checkout.refusal}",
            "Do what git says, or upgrade it.",
        )

    def was_this_clone(naming: Naming) -> bool:
        """Return whether the clone that is at a naming's place now is the one that was named."""
        found, first = live.get(naming.root), began[naming.project, naming.root]
        if not found or not found.clone:
            return False
        is_as_old = int(found.clone.partition(":")[0]) // 10**9 <= first["named_at"]
        return is_as_old or any(has_commit(found.root, commit) for commit in first["commits"])

    remotes = dict.fromkeys((naming.project, naming.remote) for naming in namings if naming.remote)
    pairs = [
        (one[0], other[0]) for one, other in combinations(remotes, 2) if is_same_remote(one[1], other[1])
    ]
    places = {(naming.project, naming.root): naming for naming in here}.values()
    pairs += [
        (one.project, other.project)
        for one, other in combinations(places, 2)
        if one.root == other.root and was_this_clone(one)
    ]
    for first, second in dict.fromkeys(
        tuple(settings.aliases.get(name, name) for name in pair) for pair in pairs
    ):
        if first != second:
            command = f"learnings init --alias {shlex.quote(f'{second}={first}')}"
            yield "warning", f"{first} and {second} are one repository.", f"Merge them with `{command}`."
