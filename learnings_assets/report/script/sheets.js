// The sheets of a session and of a change.

const KINDS = {
  decision: "Decisions",
  problem: "Problems",
  incomplete: "Unfinished",
  discovery: "Discoveries",
  workflow: "Workflow",
  success: "Successes",
  case: "What recurs",
};
const FINDINGS = { done: "done in", doubtful: "may be done in", reverted: "was done in the reverted" };

const hash = (name) => name && h("code", name.slice(0, 8));
const filesOf = (parts) => unique(parts.flatMap((part) => part.files ?? [])).sort();
const names = (heading, all) =>
  section(
    heading,
    all.length,
    h(
      "ul.names",
      all.map((name) => h("li", name)),
    ),
  );

function frame(label, noun, rows, shown, ...content) {
  const alike = [...rows.values()].filter((one) => one.project === shown.project);
  const step = (by, rel, text, to = alike[alike.indexOf(shown) + by]) =>
    to && set(link(`${noun}-${to.id}`, text), { rel });
  const steps = h(
    "p.steps",
    h("span", label),
    step(1, "prev", "← Earlier"),
    step(-1, "next", "Later →"),
    link("-", "Close"),
  );
  return h("article", steps, h("h2.long", prose(shown.title)), content);
}

function quote({ transcript, first_line: first, last_line: last, quote: text }) {
  const caption = `${transcript.split("/").pop()}:${first}${last > first ? `-${last}` : ""}`;
  return h("figure", h("blockquote", text), set(h("figcaption", caption), { title: transcript }));
}

function itemEntry(item) {
  const toItem = (text, id) => data().items.has(id) && link(`item-${id}`, text);
  const toTicket = ({ id, state, status }) =>
    link(
      `ticket-${id}`,
      `ticket ${id}, ${state === "review" ? "in review" : state}${status ? ` (${status})` : ""}`,
    );
  const isReplaced = item.resolved_by && !item.is_loose_end;
  const standing = item.is_open
    ? h("span.chip.warm", "open")
    : (item.is_loose_end || isReplaced) && h("span.chip", isReplaced ? "replaced" : "closed");
  const verdict = item.verdict
    ? `verdict: ${item.verdict}${item.verdict_reason ? ` (${item.verdict_reason})` : ""}`
    : "no verdict yet";
  const entry = h(
    "li",
    h("p.claim", prose(item.text)),
    item.details?.map(([label, text]) => labelled(label, text)),
    h(
      "small",
      standing,
      item.is_remembered && h("span.chip.open", "remembered"),
      dotted(
        item.id && [`by ${item.author}`, verdict],
        item.finding_commit && `${FINDINGS[item.finding] ?? "settled by"} ${item.finding_commit.slice(0, 8)}`,
        item.repeats && toItem("first said here", item.repeats),
        item.resolved_by && toItem(isReplaced ? "replaced here" : "resolved here", item.resolved_by),
        item.tickets?.map((id) => toTicket(data().tickets.get(id))),
        item.patterns?.map((id) => link(`pattern-${id}`, `pattern ${id}`)),
        item.id,
      ),
    ),
    item.evidence?.map(quote),
  );
  if (item.id) entry.dataset.item = item.id;
  return entry;
}

function commitList(commits) {
  const entry = ({ subject, hash: made, landed_hash: landed }) => {
    const isRewritten = made && landed && !landed.startsWith(made);
    return h(
      "li",
      hash(made ?? landed),
      " ",
      subject,
      isRewritten && h("small", " landed as ", hash(landed)),
    );
  };
  return commits.length && h("ul.commits", commits.map(entry));
}

function partEntry(part, _, { length: dayCount }) {
  const { session, overview = "" } = part;
  return h(
    "div.story",
    dayCount > 1 && h("h4", toPeriod(part.day, dated(part.day, fullDates))),
    (dayCount > 1 || overview !== session.title) && h("p", prose(overview)),
    labelled("First prompt", part.first_prompt),
    part.goal !== session.title && labelled("Goal", part.goal),
    labelled("Approach", part.strategy),
    part.steps &&
      h(
        "ol",
        part.steps.map((step) => h("li", prose(step))),
      ),
    labelled("Outcome", part.outcome),
    labelled("Tickets", part.tickets?.join(", ")),
  );
}

function sessionSheet(session) {
  const { id, parts, items, changes } = session;
  const figure = (field, noun, total = parts.reduce((sum, part) => sum + (part[field] ?? 0), 0)) =>
    total && h("div", h("dd", number(total)), h("dt", noun + (total === 1 ? "" : "s")));
  const of = (field) => unique(parts.map((part) => part[field])).join(", ");
  const transcripts = unique(items.flatMap((item) => item.evidence?.map((cited) => cited.transcript)));
  return frame(
    `Session ${short(id)}`,
    "session",
    data().sessions,
    session,
    h(
      "p.hint",
      session.is_scripted && h("span.chip", "scripted"),
      parts.at(-1).is_ongoing && h("span.chip", "ongoing"),
      dotted(
        of("project"),
        of("branch") || changes[0]?.branch,
        of("agent"),
        h("span", toPeriod(parts[0].day), parts[0].started_at && `, ${parts[0].started_at}`),
        of("machine"),
      ),
    ),
    h(
      "dl.figures",
      figure("prompt_count", "prompt"),
      figure("tool_call_count", "tool call"),
      figure("duration_minutes", "minute"),
      figure("output_tokens", "output token"),
    ),
    parts.map(partEntry),
    section(
      changes.length > 1 ? "Changes" : "Change",
      changes.length,
      h(
        "ul.rows.boxed",
        changes.map((change) => h("li", changeRow(change), commitList(commitsBy(session, change)))),
      ),
    ),
    Object.entries(KINDS).map(([kind, heading]) => {
      const alike = items.filter((item) => item.kind === kind);
      return section(heading, alike.length, h("ul.items", alike.map(itemEntry)));
    }),
    names("Files edited", filesOf(parts)),
    names("Sources", unique([...transcripts, ...parts.map((part) => part.path)])),
    h(
      "p.hint",
      of("analyst") && [
        `Summarized by the ${of("analyst")} analyst. All that was said: `,
        h("code", `learnings show ${id} --conversation`),
      ],
    ),
  );
}

function changeSheet(change) {
  const { sessions, commits, repository, pull_request: request, first_day: first, last_day: last } = change;
  const address = {
    href: `https://github.com/${repository}/pull/${request}`,
    target: "_blank",
    rel: "noreferrer",
  };
  const events = [
    ["Worked on ", toPeriod(first), last !== first && [" to ", toPeriod(last)]],
    change.landed_on && [
      "Merged on ",
      toPeriod(change.landed_on),
      change.landed_hash && [" in ", hash(change.landed_hash)],
    ],
    change.release && `Released in ${change.release}`,
    change.closed_on && [
      change.reverted_by ? "Reverted on " : "Closed unmerged on ",
      toPeriod(change.closed_on),
      change.reverted_by && [" in ", hash(change.reverted_by)],
    ],
    change.state === "open" && "Not on the default branch yet",
    change.state === "unknown" && "No checkout shows what became of it",
  ];
  const parts = sessions.flatMap((session) => session.parts).filter(({ day }) => day >= first && day <= last);
  const items = sessions.flatMap((session) => session.items).filter((item) => parts.includes(item.part));
  const claims = (heading, chosen) =>
    section(
      heading,
      chosen.length,
      paged(chosen, (item) => link(`item-${item.id}`, prose(item.text))),
    );
  return frame(
    `Change ${change.id}`,
    "change",
    data().changes,
    change,
    h(
      "p.hint",
      stateChip(change),
      dotted(
        change.project,
        request &&
          (repository ? set(h("a", `Pull request #${request} ↗`), address) : `Pull request #${request}`),
        change.branch,
        change.issues?.map((issue) => `issue #${issue}`),
      ),
    ),
    h(
      "ol.path",
      events.map((event) => event && h("li", event)),
    ),
    section(plural(sessions.length, "session"), true, paged(sessions, sessionRow)),
    section(plural(commits.length, "commit"), commits.length, commitList(commits)),
    claims(
      "Decided in its sessions",
      items.filter((item) => item.kind === "decision"),
    ),
    claims(
      "Left open by its sessions",
      items.filter((item) => item.is_open),
    ),
    names("Files that its sessions edited", filesOf(parts)),
  );
}

/** The sheet of a session, of an item's session, or of a change. */
function sheetOf(noun, id) {
  const found = lookUp(data()[`${noun}s`], id);
  if (found) return noun === "change" ? changeSheet(found) : sessionSheet(found.part?.session ?? found);
  const steps = h("p.steps", h("span", "Not found"), link("-", "Close"));
  return h(
    "article",
    steps,
    h("p", `No single ${noun} in this report has the id ${id}. It may be newer, forgotten or excluded.`),
  );
}

/** Lists a period's sessions under its rollup. */
function fillPeriod(place) {
  const { first, last } = place.dataset;
  const rows = [...data().sessions.values()].filter(({ parts }) =>
    parts.some(({ day }) => day >= first && day <= last),
  );
  place.append(
    h("div", section(plural(rows.length, "session"), rows.length, paged(rows.reverse(), sessionRow))),
  );
}
