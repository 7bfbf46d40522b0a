SELECT DISTINCT ON (project, target) project, target, labels FROM raw.labelings ORDER BY project, target, "at" DESC, line DESC;
