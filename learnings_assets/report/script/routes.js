// Shows what the address names: a view, or a sheet over the view that it was opened from.

const [overview, lists] = document.querySelectorAll("main");
const box = $("nav input");
const pageTitle = document.title;
let view = null; // the address of the overview or a list
let sheet = null;

function parsed(address) {
  const [, name, query] = address.match(/^#?([^?]*)\??(.*)/s);
  try {
    return [decodeURIComponent(name), new URLSearchParams(query)];
  } catch {
    return [name, new URLSearchParams(query)];
  }
}

const isList = (name) => Object.hasOwn(LISTS, name);

function showView(address) {
  if (address === view) return;
  const [name, given] = parsed((view = address));
  overview.hidden = isList(name);
  lists.hidden = !isList(name);
  lists.replaceChildren(isList(name) ? listing(name, given) : "");
  if (box.value !== (given.get("q") ?? "")) box.value = given.get("q") ?? "";
  for (const tab of document.querySelectorAll("nav div a")) {
    tab.ariaCurrent = tab.hash === `#${isList(name) ? name : "top"}` ? "page" : null;
  }
}

function route() {
  const [name] = parsed(location.hash);
  const [, noun, id] = name.match(/^(session|change|item)-(.+)/s) ?? [];
  const isNew = !history.state;
  sheet?.close();
  sheet = noun ? $("dialog.drawn") : document.getElementById(name)?.closest("dialog");
  const home = { change: "#changes", session: "#sessions", item: "#sessions" }[noun] ?? "#top";
  showView(sheet ? (history.state?.view ?? view ?? home) : location.hash || "#top");
  history.replaceState({ view }, "");
  if (isNew && isList(name)) scrollTo(0, 0);
  if (noun) set(sheet, { ariaLabel: noun }).replaceChildren(sheetOf(noun, id));
  document.title = sheet && $("h2", sheet) ? `${$("h2", sheet).textContent} · learnings` : pageTitle;
  if (!sheet) return;
  sheet.querySelectorAll("[data-first]:empty").forEach(fillPeriod);
  sheet.showModal();
  set(sheet, { tabIndex: -1, scrollTop: 0 }).focus();
  const named = noun === "item" && $(`[data-item^="${CSS.escape(id)}"]`, sheet);
  if (named) set(named, { className: "named" }).scrollIntoView({ block: "center" });
}

/** Goes to a view without scrolling. */
function go(address, isStep = true) {
  history[isStep ? "pushState" : "replaceState"]({}, "", address);
  route();
}

/** Changes one of the list's filters. From the overview, it goes to the sessions. */
function filter(field, value) {
  const [name, given] = parsed(view);
  if (value) given.set(field, value);
  else given.delete(field);
  go(`#${isList(name) ? name : "sessions"}?${given}`, !isList(name));
  scrollTo(0, 0);
}

box.onfocus = () => setTimeout(search, 50, "sessions", [""]); // builds the index before the first word
box.oninput = () => filter("q", box.value);
lists.onchange = ({ target }) => {
  filter(target.name, target.value);
  $(`[name=${target.name}]`, lists)?.focus();
};

addEventListener("click", (event) => {
  if (!sheet || (event.target !== sheet && event.target.hash !== "#-")) return;
  event.preventDefault();
  go(view);
});
// A phone's back gesture closes a dialog by itself.
addEventListener("close", ({ target }) => target === sheet && !sheet.open && go(view), true);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const links = [...lists.querySelectorAll("li:not(.heading) > a")];
  const place = links.indexOf(event.target);
  const turn = (rel) => () => $(`[rel=${rel}]`, sheet)?.click();
  const first = () => links[0]?.focus();
  const actions = sheet
    ? { Escape: () => go(view), ArrowLeft: turn("prev"), ArrowRight: turn("next") }
    : event.target === box
      ? { ArrowDown: first, Enter: first }
      : {
          "/": () => (box.focus(), box.select()),
          ...(place >= 0 && {
            ArrowDown: () => links[place + 1]?.focus(),
            ArrowUp: () => (links[place - 1] ?? box).focus(),
          }),
        };
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
});

addEventListener("popstate", route);
route();
