SELECT session_id, arg_min(project, (day, path)) AS project FROM raw.session_files GROUP BY session_id;
