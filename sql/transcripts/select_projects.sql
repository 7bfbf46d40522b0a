SELECT DISTINCT project FROM raw.sessions ORDER BY project;
