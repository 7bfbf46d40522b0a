-- `{table}` is as in delete_rows.sql.
INSERT INTO raw.{table} SELECT unnest(from_json($rows, $shape), max_depth := 2);
