FROM tickets WHERE list_contains($ids::TEXT[], ticket_id);
