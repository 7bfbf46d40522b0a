"""Which of the archive's files are looked at again."""

import time

from learnings_assets.archive.listing import Listing
from learnings_assets.files import write_atomically


def test_a_listing_sees_our_writes_at_once_and_an_editors_when_told_to_look(tmp_path):
    session, ledger = tmp_path / "sessions/app/a.md", tmp_path / "ledger/here/2026-03.jsonl"
    for file in (session, ledger):
        write_atomically(file, "one\n")
    listing = Listing(tmp_path)

    def is_seen(change):
        time.sleep(0.06)
        before = listing.stamps("")
        change()
        return listing.stamps("") != before

    assert is_seen(lambda: write_atomically(session, "two\n"))
    assert is_seen(lambda: ledger.write_text("one\ntwo\n"))
    assert is_seen(lambda: write_atomically(tmp_path / "sessions/new/b.md", "one\n"))
    assert is_seen(lambda: (session.write_text("three\n"), listing.forget()))
    assert is_seen(session.unlink)
