FROM tickets ORDER BY last_seen DESC, project, ticket_id;
