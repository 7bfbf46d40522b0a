SELECT project, machine, folder, root, remote, is_repository, clone, commit FROM raw.namings ORDER BY "at", path, line;
