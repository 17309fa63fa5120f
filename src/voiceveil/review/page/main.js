// Every command with its key, and keeping the page in step with the vault.

import { $, ask, clock, make } from "./dom.js";
import * as editing from "./editing.js";
import * as library from "./library.js";
import { doubts, goTo, showPanels } from "./panels.js";
import { isPlaying, play, stop } from "./player.js";
import { alarm, get, request, tell } from "./server.js";
import { changes, isDoubt, isEdit, select, sentence, state } from "./transcript.js";
import { hasLevels, setLevels } from "./waveform.js";

const always = () => true, opened = () => state.recording, chosen = () => state.selection;
const loudly = (act) => async (...given) => {
  try {
    await act(...given);
  } catch (error) {
    alarm(error.message);
  }
};
const hear = () => play("before", { start: Math.max(0, state.selection.start - 0.05), end: state.selection.end + 0.1 });
const around = () => (state.selection.items.length === 1 ? sentence() : { start: Math.max(0, state.selection.start - 1), end: state.selection.end + 1 });

function next(stretches, back) {
  const found = back ? stretches.findLast(([first]) => first < Math.min(state.anchor, state.cursor)) : stretches.find(([first]) => first > state.cursor);
  if (found) goTo(found);
  else tell("There are no more.");
}

function paragraph(by, extend) {
  const starts = state.items.flatMap((own, n) => (own.block !== state.items[n - 1]?.block ? [n] : []));
  select((by > 0 ? starts.find((n) => n > state.cursor) : starts.findLast((n) => n < state.cursor)) ?? state.cursor, extend);
}

const identifiers = () => state.items.flatMap((own, n) => (isEdit(own) && !isDoubt(own) ? [[n, n]] : []));

// Each has its key, what the help says, when it can be used, and what it does, given whether Shift is down.
const COMMANDS = {
  right: ["ArrowRight", "The next word; with Shift, select it too", opened, (shift) => select(state.cursor + 1, shift)],
  left: ["ArrowLeft", "The word before", opened, (shift) => select(state.cursor - 1, shift)],
  down: ["ArrowDown", "The next paragraph", opened, (shift) => paragraph(1, shift)],
  up: ["ArrowUp", "The paragraph before", opened, (shift) => paragraph(-1, shift)],
  doubt: ["n", "The next doubtful stretch; with Shift, the one before", opened, (shift) => next(doubts(), shift)],
  found: ["i", "The next identifier, likewise", opened, (shift) => next(identifiers(), shift)],
  hear: ["Enter", "Hear the selection", chosen, hear],
  onwards: [" ", "Play from here, or stop", opened, () => (isPlaying() ? stop() : play("before", state.selection ?? { start: 0 }, true))],
  before: ["b", "Hear the sentence as it was recorded", chosen, () => play("before", around())],
  after: ["a", "Hear the sentence as it will be shared", chosen, () => play("after", around())],
  mark: ["m", "Mark as an identifier", chosen, editing.mark],
  silence: ["s", "Silence", chosen, editing.silence],
  keep: ["k", "Keep: dismiss a false alarm, or a doubt", () => chosen()?.items.some((own) => own.kind !== "word"), editing.keep],
  edit: ["e", "Correct words, or change a surrogate", () => chosen()?.items.length, editing.edit],
  assign: ["w", "Say who speaks", () => chosen() && state.recording.heard, editing.assign],
  undo: ["z", "Undo", () => editing.history.undo.length, () => editing.turnBack("undo", "redo", library.open)],
  redo: ["y", "Redo", () => editing.history.redo.length, () => editing.turnBack("redo", "undo", library.open)],
  check: ["c", "This recording is checked", opened, library.check],
  following: ["]", "The next recording", always, () => library.step(1)],
  previous: ["[", "The recording before", always, () => library.step(-1)],
  render: ["r", "Render", always, library.render],
  help: ["?", "These keys. Tab reaches everything else.", always, help],
};
const KEYS = { ArrowRight: "→", ArrowLeft: "←", ArrowDown: "↓", ArrowUp: "↑", " ": "Space", Enter: "Enter" };
const named = (key) => KEYS[key] ?? key.toUpperCase();
const buttons = [...document.querySelectorAll("[data-do]")];

function help() {
  const rows = Object.values(COMMANDS).map(([key, text]) => make("tr", {}, make("td", {}, named(key)), make("td", {}, text)));
  ask("Keys", [make("table", {}, ...rows)], "Close");
}

function refresh() {
  const { selection } = state, words = selection?.items.slice(0, 20).map((own) => own.text).join(" ");
  for (const button of buttons) if (button.dataset.do !== "render") button.disabled = !COMMANDS[button.dataset.do][2]();
  $("#edit").firstChild.textContent = editing.oneEdit() ? "Surrogate" : "Correct";
  $("#selection").textContent = selection ? `${clock(selection.start, 2)} to ${clock(selection.end, 2)}  ${words}` : "Click a word, or drag over words or the waveform.";
}

for (const button of buttons) {
  const [key, text, , act] = COMMANDS[button.dataset.do];
  button.append(make("kbd", { ariaHidden: true }, named(key)));
  Object.assign(button, { title: text, onclick: loudly(() => ($("#transcript").focus(), act())) });
}

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key, held = event.ctrlKey || event.metaKey;
  if ($("dialog").open || event.target.matches("input") || (held && !event.altKey && !"zy".includes(key))) return;
  if ((event.target.matches("button") && (key === "Enter" || key === " ")) || (event.altKey && key.length > 1)) return;
  const command = key === "z" && event.shiftKey ? COMMANDS.redo : Object.values(COMMANDS).find((own) => own[0] === key);
  if (!command) return;
  event.preventDefault();
  if (command[2]()) loudly(command[3])(event.shiftKey);
});

const SPEAKERS = { Audition: loudly(editing.audition), "Re-roll": loudly(editing.reroll), "Relabel…": editing.relabel };
changes.addEventListener("recording", () => showPanels(SPEAKERS));
changes.addEventListener("selection", refresh);
changes.addEventListener("saved", () => (refresh(), library.list().catch(() => {})));
changes.addEventListener("picked", loudly(() => ($("#transcript").focus(), state.selection && hear())));

// Another tab, a text editor or a run may change the plan, and the server hears the recording meanwhile.
async function watch() {
  const seen = state.recording, status = await get("status", { recording: seen?.id ?? "" });
  await library.showJob(status);
  if (!seen || seen !== state.recording || editing.isSaving()) return;
  $("#hearing").textContent = status.fault ?? (seen.heard ? "" : `Telling them apart: ${Math.round(100 * status.heard)}%`);
  if (status.version && (status.version !== seen.version || (status.heard === 1 && !seen.heard))) {
    if (status.version !== seen.version) tell("The plan was changed elsewhere, and is shown as it is now.");
    await Promise.all([editing.reload(), library.list()]);
  }
  if (status.fault || hasLevels()) return;
  const levels = await (await request(`recordings/${seen.id}/levels`)).arrayBuffer();
  if (state.recording?.id === seen.id) setLevels(levels);
}

refresh();
await loudly(library.list)();
for (;;) {
  await watch().catch((error) => tell(`Out of touch: ${error.message}.`));
  await new Promise((wake) => setTimeout(wake, 700));
}
