// Makes elements and words. Text only ever becomes text nodes: the page's policy forbids parsing HTML.

const $ = (selector, within = document) => within.querySelector(selector);

/** An element such as "span.chip". Children may be nested lists, and empty ones are left out. */
function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const set = Object.assign;
const link = (name, ...children) => set(h("a", children), { href: `#${encodeURIComponent(name)}` });
const dotted = (...parts) =>
  parts
    .flat()
    .filter(Boolean)
    .flatMap((part, n) => (n ? [" · ", part] : [part]));
const section = (heading, isShown, ...children) => isShown && [h("h4", heading), children];
const labelled = (label, text) => text && h("p", h("b", `${label}: `), prose(text));

const unique = (values) => [...new Set(values.filter(Boolean))];
const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
// A UUID of version 7 starts with its time, which sessions of one minute share.
const short = (id) => (/^[\da-f-]{20,}$/.test(id) ? id.slice(0, id[14] === "7" ? 13 : 8) : id);
const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const fullDates = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeZone: "UTC" });
const dated = (day, format = dates) => (day ? format.format(new Date(day)) : "Date unknown");
const toPeriod = (name, text = dated(name)) => (document.getElementById(name) ? link(name, text) : text);

/** Text with the search's words marked. */
function marked(text, terms = []) {
  const any = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  return any
    ? text.split(new RegExp(`(${any})`, "i")).map((part, n) => (n % 2 ? h("mark", part) : part))
    : text;
}

/** Text with its code spans. */
const prose = (text = "", terms = []) =>
  text
    .split(/`([^`]+)(?:`|(?<=…)$)/)
    .map((part, n) => (n % 2 ? h("code", marked(part, terms)) : marked(part, terms)));

/** A list that draws its rows a page at a time, with a heading wherever `headingOf` gives a new one. */
function paged(rows, draw, headingOf = () => null) {
  const list = h("ul.rows");
  const button = h("button.more");
  let shown = 0;
  let heading = null;
  function extend() {
    const page = rows.slice(shown, (shown += shown ? 200 : 50));
    const drawn = page.map((row) => {
      const next = headingOf(row);
      if (next && next.textContent !== heading?.textContent) list.append((heading = next));
      return list.appendChild(h("li", draw(row)));
    });
    set(button, { hidden: shown >= rows.length, textContent: `${number(rows.length - shown)} more` });
    return drawn[0];
  }
  extend();
  button.onclick = () => $("a", extend()).focus();
  return [list, button];
}
