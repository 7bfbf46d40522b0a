-- SQLite.
INSERT INTO documents VALUES (NULL, :path, :noun, :id, :projects, :kind, :day, :text, :words, :fix, :is_hearsay);
