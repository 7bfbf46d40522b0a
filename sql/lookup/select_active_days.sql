SELECT DISTINCT day FROM sessions WHERE day IS NOT NULL AND NOT is_scripted AND ($project IS NULL OR project = $project);
