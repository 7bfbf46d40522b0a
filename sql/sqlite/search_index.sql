-- SQLite. A document is a thing in the archive, or a passage of a digest. A passage's text stays in the digest alone.
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS sources (
    source TEXT PRIMARY KEY,  -- an archive file, a session's changes, or a digest
    stamp TEXT
);
CREATE TABLE IF NOT EXISTS documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, since `matches` keeps a deleted passage's words
    source TEXT, noun TEXT, id TEXT, session_id TEXT, kind TEXT, day TEXT,
    projects TEXT,  -- each name between line ends
    is_hearsay INTEGER,
    position INTEGER, count INTEGER, offset INTEGER  -- of a passage: its first event, their number, and their first byte
);
CREATE INDEX IF NOT EXISTS documents_by_source ON documents (source);
CREATE INDEX IF NOT EXISTS documents_by_session ON documents (session_id) WHERE noun = 'session';
CREATE TABLE IF NOT EXISTS texts (  -- of all but passages. `words` is all that it can be found by
    number INTEGER PRIMARY KEY, text TEXT, words TEXT, details TEXT, machine TEXT
);
CREATE TABLE IF NOT EXISTS digests (  -- how far each is indexed
    session_id TEXT PRIMARY KEY, project TEXT, size INTEGER, count INTEGER
);
CREATE TABLE IF NOT EXISTS checks (  -- each build, test or lint command that ran
    session_id TEXT, position INTEGER, day TEXT, purpose TEXT, name TEXT, line TEXT, has_passed INTEGER
);
CREATE TABLE IF NOT EXISTS vectors (number INTEGER PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS retired (id TEXT PRIMARY KEY, why TEXT, is_withheld INTEGER, quotes TEXT);
CREATE TABLE IF NOT EXISTS shared (id TEXT PRIMARY KEY);  -- pinned for every project
CREATE VIRTUAL TABLE IF NOT EXISTS matches USING fts5(words, content = '', tokenize = 'porter unicode61');
CREATE TRIGGER IF NOT EXISTS dropping AFTER DELETE ON documents BEGIN
    INSERT INTO matches (matches, rowid, words) SELECT 'delete', number, words FROM texts WHERE number = old.number;
    DELETE FROM texts WHERE number = old.number;
    DELETE FROM vectors WHERE number = old.number;
END;
CREATE TRIGGER IF NOT EXISTS dropping_digest AFTER DELETE ON digests BEGIN
    DELETE FROM documents WHERE source = 'digest ' || old.session_id;
    DELETE FROM checks WHERE session_id = old.session_id;
END;
