// The views that list sessions and changes.

const stateChip = ({ state }, request) =>
  h(`span.chip.${state}`, state === "unknown" && "state ", state, request && ` ${request}`);

function row(noun, found, terms, chips, ...facts) {
  const passage = passageOf(`${noun}s`, found, terms);
  return [
    link(`${noun}-${found.id}`, prose(found.title, terms)),
    passage && h("p.passage", prose(passage, terms)),
    h("small", chips, marked(dotted(facts).join(""), terms)),
  ];
}

function sessionRow(session, terms = []) {
  const openCount = session.items.filter((item) => item.is_open).length;
  const known = session.changes.filter((change) => change.state !== "unknown");
  const chips = [
    known.slice(0, 3).map((change) => stateChip(change, requestOf(change))),
    openCount && h("span.chip.warm", plural(openCount, "loose end")),
    session.is_scripted && h("span.chip", "scripted"),
  ];
  const { project, branch = session.changes[0]?.branch, agent, day, id } = session;
  return row("session", session, terms, chips, project, branch, agent, dated(day), short(id));
}

function changeRow(change, terms = []) {
  const { project, branch, sessions, commits, release, day } = change;
  const counts = [plural(sessions.length, "session"), commits.length && plural(commits.length, "commit")];
  return row(
    "change",
    change,
    terms,
    stateChip(change),
    project,
    requestOf(change),
    branch,
    ...counts,
    release,
    dated(day),
  );
}

const LISTS = {
  sessions: {
    noun: "session",
    draw: sessionRow,
    facets: ["project", "agent", "kind"],
    heading: ({ day }) => toPeriod(day, dated(day, fullDates)),
    other: "changes",
  },
  changes: {
    noun: "change",
    draw: changeRow,
    facets: ["project", "state"],
    heading: ({ week }) => toPeriod(week, `Week ${Number(week.slice(6))} of ${week.slice(0, 4)}`),
    other: "sessions",
  },
};

/** A menu of the values that a field has, each with the number of rows that choosing it leaves. */
function facet(field, rows, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const { [field]: value } of rows) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  const options = [...counts]
    .sort()
    .map(([value, count]) => new Option(`${value} (${number(count)})`, value));
  const menu = h("select", new Option(`Every ${field}`, ""), options);
  return set(menu, { name: field, ariaLabel: field, value: chosen ?? "" });
}

function listing(name, given) {
  const { noun, draw, facets, heading, other } = LISTS[name];
  const query = given.get("q") ?? "";
  const terms = termsOf(query);
  const found = search(name, terms);
  const within = (fields) =>
    found.filter((one) => fields.every((f) => !given.get(f) || one[f] === given.get(f)));
  const rows = within(facets);
  const menus = facets
    .filter((field) => given.get(field) || unique(search(name, []).map((one) => one[field])).length > 1)
    .map((field) => facet(field, within(facets.filter((f) => f !== field)), given.get(field)));
  const otherCount = terms.length && search(other, terms).length;
  const href = `#${other}?${new URLSearchParams({ q: query })}`;
  const tally = dotted(
    plural(rows.length, noun) + (terms.length ? " found" : ", newest first"),
    otherCount && set(h("a", plural(otherCount, LISTS[other].noun)), { href }),
  );
  const title = h(
    "div",
    h("h1", name[0].toUpperCase() + name.slice(1)),
    set(h("p", tally), { role: "status" }),
  );
  const list = paged(
    rows,
    (one) => draw(one, terms),
    (one) => !terms.length && h("li.heading", heading(one)),
  );
  const reach =
    "This reads summaries, items, quotes and commits. `learnings search` also reads conversations.";
  return h(
    "section",
    h("header", title, menus),
    rows.length && h("div.card", list),
    terms.length && h("p.hint", prose(reach)),
  );
}
