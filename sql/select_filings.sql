SELECT ticket_id, project, type, title, source_id, state, reason, coalesce(location, '') AS location, filed_on
FROM tickets;
