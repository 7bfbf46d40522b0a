SELECT day, project, kind, text, verdict FROM items WHERE day BETWEEN $first AND $last;
