-- Every period that has a rollup, with its latest revision.
SELECT {level: level, start: period_start} AS period, revision, path, inputs, is_sealed
FROM raw.revisions;
