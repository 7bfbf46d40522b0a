FROM patterns WHERE list_contains($ids::TEXT[], pattern_id);
