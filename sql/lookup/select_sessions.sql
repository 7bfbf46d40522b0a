FROM sessions WHERE list_contains($ids::TEXT[], session_id) OR day BETWEEN $first::DATE AND $last::DATE;
