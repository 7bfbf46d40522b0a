// Links the page's data into sessions, items and changes, and searches them.

const byId = (rows) => new Map(rows.map((row) => [row.id, row]));
const sentences = /(?<=[.!?]”?) (?=[A-Z`“])/;

/** A session is made of parts, one for each of its days. Sessions and changes are newest first. */
function load() {
  const { parts, items, changes, tickets } = JSON.parse($("#data").textContent);
  const sessions = new Map();
  const files = new Map(parts.map((part) => [part.path, part]));
  for (const part of parts) {
    const title = part.goal ?? part.overview?.split(sentences)[0] ?? part.first_prompt ?? part.id;
    const session = sessions.get(part.id) ?? { title, parts: [], items: [], changes: [] };
    sessions.delete(part.id); // so that it sorts by its last day
    sessions.set(part.id, set(session, part));
    session.kind = part.is_scripted ? "scripted" : "interactive";
    session.parts.push(set(part, { session }));
  }
  for (const item of items) {
    item.part = files.get(item.path);
    item.part.session.items.push(item);
  }
  for (const change of changes) {
    change.commits ??= [];
    change.sessions = change.session_ids.map((id) => sessions.get(id)).filter(Boolean);
    for (const session of change.sessions) session.changes.push(change);
  }
  return {
    sessions: byId([...sessions.values()].reverse()),
    changes: byId(changes.reverse()),
    items: byId(items),
    tickets: byId(tickets),
  };
}

let loaded;
const data = () => (loaded ??= load());

/** What an id names, or the start of one if that is unique. */
function lookUp(rows, id) {
  const found = rows.has(id) ? [id] : [...rows.keys()].filter((key) => key?.startsWith(id));
  return found.length === 1 ? rows.get(found[0]) : undefined;
}

const requestOf = (change) => change.pull_request && `#${change.pull_request}`;
const hashesOf = (commit) => [commit.subject, commit.hash, commit.landed_hash];
const commitsBy = (session, change) => change.commits.filter((commit) => commit.session_id === session.id);

/** The texts that a search reads: first those that a row shows, then all others. */
const TEXTS = {
  sessions: (session) => [
    [
      session.title,
      session.id,
      session.project,
      session.branch,
      session.agent,
      session.changes.map(requestOf),
    ],
    [
      session.parts.map((part) => [part.overview, part.first_prompt, part.goal, part.strategy, part.steps]),
      session.items.map((item) => [
        item.text,
        item.details?.map(([, text]) => text),
        item.evidence?.map((e) => e.quote),
      ]),
      session.changes.map((change) => [
        change.title,
        change.branch,
        change.id,
        commitsBy(session, change).map(hashesOf),
      ]),
      session.items.map((item) => [item.id, item.tickets, item.patterns]),
      session.parts.map((part) => [
        part.files,
        part.project,
        part.branch,
        part.tickets,
        part.day,
        part.week,
        part.machine,
      ]),
    ],
  ],
  changes: (change) => [
    [change.title, change.project, change.branch, requestOf(change), change.state, change.release],
    [
      [change.commits.map(hashesOf), change.id, change.landed_hash, change.issues?.map((n) => `#${n}`)],
      [change.day, change.week, change.sessions.map((session) => [session.title, session.id])],
    ],
  ],
};

const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f`]/g, "");
const flat = (texts) => texts.flat(Infinity).filter(Boolean);

/** A query's words and "quoted phrases". */
const termsOf = (query) =>
  flat([...query.matchAll(/"([^"]+)"?|[^\s"]+/g)].map((found) => folded(found[1] ?? found[0])));

/** The rows that have every term. Those with more of them in what they show come first, then the newest. */
function search(noun, terms) {
  const rows = [...data()[noun].values()];
  if (!terms.length) return rows;
  const found = rows.filter((row) => {
    row.index ??= TEXTS[noun](row).map((texts) => folded(flat(texts).join("\n")));
    return terms.every((term) => row.index.some((text) => text.includes(term)));
  });
  const score = (row) => terms.filter((term) => row.index[0].includes(term)).length;
  return found.sort((one, other) => score(other) - score(one));
}

/** The passage that has the most of those terms that a row does not show. */
function passageOf(noun, row, terms) {
  const hidden = terms.filter((term) => !row.index[0].includes(term));
  if (!hidden.length) return "";
  const held = (text) => hidden.filter((term) => folded(text).includes(term));
  const best = flat(TEXTS[noun](row)[1]).reduce((one, other) =>
    held(other).length > held(one).length ? other : one,
  );
  const start = Math.max(0, best.lastIndexOf(" ", folded(best).indexOf(held(best)[0]) - 60));
  const end = start + 220;
  return `${start ? "…" : ""}${best.slice(start, end).trim()}${best.length > end ? "…" : ""}`;
}
