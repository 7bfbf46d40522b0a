SELECT last_day, project, '#' || pull_request AS pull_request, title, state FROM changes ORDER BY last_day DESC, change_id;
