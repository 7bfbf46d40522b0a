SELECT project, machine, folder, root, remote, is_repository FROM raw.namings ORDER BY "at", path, line;
