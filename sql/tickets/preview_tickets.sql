SELECT ticket_id, project, type, state, title
FROM tickets
WHERE state != 'dismissed'
ORDER BY filed_on DESC NULLS LAST, state DESC, ticket_id;
