SELECT unnest(from_json($rows, $shape), max_depth := 2);
