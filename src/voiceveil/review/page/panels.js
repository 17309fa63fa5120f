// The lists beside the transcript: what to check first, what was found, and who speaks.

import { $, clock, colourOf, fill, make } from "./dom.js";
import { changes, isDoubt, isEdit, select, spoken, state } from "./transcript.js";

// The first and last item of each.
export function doubts() {
  const found = [];
  state.items.forEach((item, n) => {
    const last = found.at(-1), joins = last?.[1] === n - 1 && [item, state.items[n - 1]].every((own) => own.kind === "doubt");
    if (joins && item.lane === state.items[n - 1].lane) last[1] = n;
    else if (isDoubt(item)) found.push([n, n]);
  });
  return found;
}

export function goTo([first, last]) {
  select(first);
  select(last, true, false);
  state.items[first].element.scrollIntoView({ block: "center" });
  $("#transcript").focus();
  changes.dispatchEvent(new Event("picked"));
}

const row = (onclick, ...children) => make("li", {}, make("button", { className: "row", onclick }, ...children));

// A lone short word is seldom a name, and so comes last.
function showDoubts() {
  const slight = ([first, last]) => first === last && state.items[first].kind === "doubt" && state.items[first].text.length < 5;
  const rows = doubts().sort((a, b) => slight(a) - slight(b)).map(([first, last]) => {
    const items = state.items.slice(first, last + 1);
    const text = items[0].kind === "unheard" ? "[not made out]" : items.map((own) => own.text).join(" ");
    return row(() => goTo([first, last]), make("small", {}, `${clock(items[0].start)} `), text);
  });
  fill($("#doubts"), rows);
  $("#doubt-count").textContent = rows.length;
}

function showIdentifiers() {
  const groups = new Map(), bare = (text) => text.replace(/[\s.,;:!?"”]+$/, "");
  state.items.forEach((item, n) => {
    const key = `${bare(item.text) || `[${item.kind}]`} → ${bare(spoken(item))}`;
    if (isEdit(item) && !isDoubt(item)) groups.set(key, [...(groups.get(key) ?? []), n]);
  });
  const rows = [...groups].map(([title, places]) => {
    const next = () => places.find((n) => n > state.cursor) ?? places[0];
    return row(() => goTo([next(), next()]), title, make("small", {}, places.length > 1 ? ` ×${places.length}` : ""));
  });
  fill($("#identifiers"), rows);
  $("#identifier-count").textContent = [...groups.values()].flat().length;
}

// `actions` has what each of a speaker's buttons does.
export function showPanels(actions) {
  showDoubts();
  showIdentifiers();
  const speakers = state.recording?.speakers ?? [];
  const rows = speakers.map((label) => {
    const name = make("b", {}, label);
    name.style.color = colourOf(speakers, label);
    const buttons = Object.entries(actions).map(([title, act]) =>
      make("button", { onclick: () => act(label), ariaLabel: `${title}: ${label}` }, title));
    return make("li", {}, name, ...buttons);
  });
  fill($("#speakers"), rows);
}
