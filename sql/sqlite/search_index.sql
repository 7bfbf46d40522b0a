-- SQLite. `words` is all that a document can be found by, and `projects` has each name between line ends.
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS documents (
    number INTEGER PRIMARY KEY, path TEXT, noun TEXT, id TEXT, projects TEXT, kind TEXT, day TEXT, text TEXT,
    words TEXT, fix TEXT, is_hearsay INTEGER
);
CREATE INDEX IF NOT EXISTS documents_by_path ON documents (path);
CREATE TABLE IF NOT EXISTS retired (id TEXT PRIMARY KEY, why TEXT);
CREATE TABLE IF NOT EXISTS shared (id TEXT PRIMARY KEY);  -- pinned for every project
CREATE VIRTUAL TABLE IF NOT EXISTS matches
USING fts5(words, content = documents, content_rowid = number, tokenize = 'porter unicode61');
CREATE TRIGGER IF NOT EXISTS adding AFTER INSERT ON documents BEGIN
    INSERT INTO matches (rowid, words) VALUES (new.number, new.words);
END;
CREATE TRIGGER IF NOT EXISTS dropping AFTER DELETE ON files BEGIN
    INSERT INTO matches (matches, rowid, words) SELECT 'delete', number, words FROM documents WHERE path = old.path;
    DELETE FROM documents WHERE path = old.path;
END;
