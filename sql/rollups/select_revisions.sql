-- Apart from select_periods.sql, whose answer so outlasts each rollup that is written.
SELECT
    {level: level, start: period_start} AS period,
    revision,
    path,
    inputs,
    contents AS built_from,
    coalesce(is_sealed, false) AS is_sealed
FROM raw.revisions;
