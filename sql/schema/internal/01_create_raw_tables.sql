-- Internal. Every row comes from the archive file `path`, and is replaced when that file changes.
-- Times are UTC. `current_project` is `project` after the aliases. Filing goes by the name as it was written.
CREATE SCHEMA raw;
CREATE TYPE activity AS STRUCT(
    building DOUBLE, fixing DOUBLE, configuring DOUBLE, exploring DOUBLE, refactoring DOUBLE, reviewing DOUBLE,
    testing DOUBLE, documenting DOUBLE
);
CREATE TABLE raw.version (fingerprint TEXT);
CREATE TABLE raw.files (path TEXT, stamp TEXT, sha256 TEXT, tables TEXT[]);  -- those that have rows from it
CREATE TABLE raw.faults (path TEXT, message TEXT, is_malformed BOOL, is_withheld BOOL);
CREATE TABLE raw.sessions (
    path TEXT, session_id TEXT, day DATE, project TEXT, agent TEXT, machine TEXT, analyst TEXT,
    overview TEXT, branch TEXT, first_prompt TEXT, started_at TIMESTAMP, ended_at TIMESTAMP,
    duration_minutes BIGINT, message_count BIGINT, prompt_count BIGINT, tool_call_count BIGINT,
    output_tokens BIGINT, tickets TEXT[], is_processed BOOL, watermark TEXT, contents TEXT, model TEXT,
    prompt_version TEXT, activity activity, experience STRUCT(goal TEXT, strategy TEXT, outcome TEXT, steps TEXT[]),
    is_ongoing BOOL
);
CREATE TABLE raw.items (
    path TEXT, position INT, item_id TEXT, kind TEXT, text TEXT, author TEXT, is_resolved BOOL,
    is_stated BOOL, is_loose_end BOOL, confidence DOUBLE, topic TEXT, signature TEXT, details TEXT[][],
    evidence STRUCT(transcript TEXT, first_line BIGINT, last_line BIGINT, quote TEXT)[], category TEXT,
    is_hearsay BOOL, is_carried BOOL, replaces TEXT, said_at BIGINT
);
CREATE TABLE raw.patterns (
    path TEXT, pattern_id TEXT, status TEXT, description TEXT, action TEXT, signature TEXT, tickets TEXT[],
    resolved_at TIMESTAMP, resolved_on DATE, title TEXT, worth INT, friction TEXT, lines TEXT[]
);
CREATE TABLE raw.mentions (
    path TEXT, pattern_id TEXT, day DATE, project TEXT, session_id TEXT, text TEXT, item_id TEXT, current_project TEXT
);
CREATE TABLE raw.rollups (
    path TEXT, level TEXT, period_start DATE, period TEXT, revision INT, session_count BIGINT,
    item_count BIGINT, prompt_count BIGINT, tool_call_count BIGINT, output_tokens BIGINT, projects TEXT[],
    inputs TEXT, contents TEXT, sealed_at TIMESTAMP, activity activity, told_from TEXT
);
CREATE TABLE raw.machines (path TEXT, machine TEXT, captured_through DATE);

-- The ledger.
CREATE TABLE raw.verdicts (
    path TEXT, line INT, "at" TIMESTAMP, item_id TEXT, session_id TEXT, action TEXT, is_remembered BOOL,
    reason TEXT, analyst TEXT, was_resolved BOOL, title TEXT
);
CREATE TABLE raw.links (path TEXT, line INT, "at" TIMESTAMP, item_id TEXT, relation TEXT, target_id TEXT);
CREATE TABLE raw.sightings (path TEXT, line INT, "at" TIMESTAMP, pattern_id TEXT, item_id TEXT, noticed_on DATE);
CREATE TABLE raw.occurrences (
    path TEXT, line INT, "at" TIMESTAMP, occurrence_id TEXT, session_id TEXT, project TEXT, day DATE, kind TEXT, key TEXT,
    text TEXT, transcript TEXT, first_line BIGINT, quote TEXT, turns INT, remedy TEXT, signature TEXT
);
CREATE TABLE raw.adoptions (path TEXT, line INT, "at" TIMESTAMP, pattern_id TEXT, file TEXT, said TEXT, day DATE);
CREATE TABLE raw.scans (path TEXT, line INT, "at" TIMESTAMP, day DATE, inputs TEXT);
CREATE TABLE raw.filings (
    path TEXT, line INT, "at" TIMESTAMP, ticket_id TEXT, project TEXT, type TEXT, title TEXT, source_id TEXT,
    state TEXT, reason TEXT, location TEXT, filed_on DATE, last_seen DATE, tracker TEXT, target TEXT, item_ids TEXT[],
    current_project TEXT
);
CREATE TABLE raw.reviews (
    path TEXT, line INT, "at" TIMESTAMP, ticket_id TEXT, decision TEXT, day DATE, item_ids TEXT[], title TEXT, text TEXT
);
CREATE TABLE raw.matchings (path TEXT, line INT, "at" TIMESTAMP, item_id TEXT, ticket TEXT, is_answered BOOL);
CREATE TABLE raw.readbacks (
    path TEXT, line INT, "at" TIMESTAMP, ticket_id TEXT, target TEXT, status TEXT, closed_at TIMESTAMP, closed_on DATE
);
CREATE TABLE raw.actionings (path TEXT, line INT, "at" TIMESTAMP, pattern_id TEXT, ticket TEXT);
CREATE TABLE raw.labelings (path TEXT, line INT, "at" TIMESTAMP, project TEXT, target TEXT, labels TEXT[]);
CREATE TABLE raw.notes (
    path TEXT, line INT, "at" TIMESTAMP, note_id TEXT, project TEXT, text TEXT, topic TEXT, author TEXT, day DATE,
    current_project TEXT
);
CREATE TABLE raw.curations (path TEXT, line INT, "at" TIMESTAMP, id TEXT, action TEXT, day DATE);
CREATE TABLE raw.seals (
    path TEXT, line INT, "at" TIMESTAMP, level TEXT, period_start DATE, revision INT, file TEXT, sha256 TEXT,
    is_blanked BOOL
);
CREATE TABLE raw.tombstones (
    path TEXT, line INT, "at" TIMESTAMP, session_id TEXT, item_ids TEXT[], days DATE[], pattern_ids TEXT[],
    ticket_ids TEXT[], is_settled BOOL
);
CREATE TABLE raw.namings (
    path TEXT, line INT, "at" TIMESTAMP, project TEXT, machine TEXT, folder TEXT, root TEXT, remote TEXT,
    is_repository BOOL, clone TEXT, commit TEXT
);
CREATE TABLE raw.calls (
    path TEXT, line INT, "at" TIMESTAMP, call_id TEXT, day DATE, machine TEXT, analyst TEXT, judgement TEXT,
    subject TEXT, model TEXT, key TEXT, outcome TEXT, cost_usd DOUBLE, input_tokens BIGINT,
    cache_write_tokens BIGINT, cache_read_tokens BIGINT, output_tokens BIGINT, batch_id TEXT, error TEXT
);
CREATE TABLE raw.rejections (path TEXT, line INT, "at" TIMESTAMP, judgement TEXT, subject TEXT, reason TEXT, count BIGINT);
CREATE TABLE raw.classifications (
    path TEXT, line INT, "at" TIMESTAMP, key TEXT, intent TEXT, domain TEXT, confidence DOUBLE
);
CREATE TABLE raw.footprints (
    path TEXT, line INT, "at" TIMESTAMP, session_id TEXT, project TEXT, digest_size BIGINT, days DATE[], began_at BIGINT,
    branch TEXT, is_headless BOOL, template TEXT, named_hashes TEXT[], current_project TEXT,
    edits STRUCT(path TEXT, day DATE, first_at BIGINT, last_at BIGINT, branch TEXT, marks BIGINT[])[],
    commits STRUCT(
        subject TEXT, day DATE, "at" BIGINT, until BIGINT, hash TEXT, branch TEXT, is_sure BOOL, is_amending BOOL
    )[],
    pull_requests STRUCT(
        number INT, day DATE, "at" BIGINT, action TEXT, branch TEXT, title TEXT, repository TEXT, is_here BOOL
    )[]
);
CREATE TABLE raw.attributions (
    path TEXT, line INT, "at" TIMESTAMP, session_id TEXT, digest_size BIGINT, has_checkout BOOL,
    shares STRUCT(
        change_id TEXT, state TEXT, days DATE[], title TEXT, title_rank INT, branch TEXT, pull_request INT, issues INT[],
        commits STRUCT(subject TEXT, day DATE, commit_hash TEXT, landed_hash TEXT, link TEXT)[], file_count INT,
        landed_hash TEXT, landed_on DATE, closed_on DATE, reverted_by TEXT, release TEXT
    )[]
);
CREATE TABLE raw.releases (
    path TEXT, line INT, "at" TIMESTAMP, project TEXT, tag TEXT, hash TEXT, day DATE, current_project TEXT
);
CREATE TABLE raw.followups (
    path TEXT, line INT, "at" TIMESTAMP, item_id TEXT,
    commits STRUCT(hash TEXT, subject TEXT, day DATE, paths TEXT[], excerpt TEXT)[]
);
CREATE TABLE raw.settlements (
    path TEXT, line INT, "at" TIMESTAMP, item_id TEXT, finding TEXT, day DATE, commit TEXT, subject TEXT, analyst TEXT,
    seen TEXT[]
);
CREATE TABLE raw.reassessments (path TEXT, line INT, "at" TIMESTAMP, item_id TEXT, reason TEXT, committed_at BIGINT);
