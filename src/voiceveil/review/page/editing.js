// Edits. Each is sent at once, with the version of the plan that the person saw, and a failure is never quiet.

import { ask } from "./dom.js";
import { play } from "./player.js";
import { get, post, tell } from "./server.js";
import { changes, isEdit, sentence, show, state } from "./transcript.js";

export const history = { undo: [], redo: [] };
export const known = { kinds: [] };
let unsaved = 0;

export const isSaving = () => unsaved > 0;
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

export function display(recording) {
  show(recording);
  changes.dispatchEvent(new Event("recording"));
}

export async function reload() {
  const { id } = state.recording, recording = await get(`recordings/${id}`);
  if (state.recording?.id === id) display(recording);
}

async function saving(work) {
  if (unsaved) throw new Error("Not saved: the edit before it is still being saved. Try again.");
  unsaved++;
  tell("Saving…");
  try {
    tell(`${await work()} Saved.`);
  } catch (error) {
    tell("");
    await reload().catch(() => {});
    throw new Error(`Not saved: ${error.message}.`);
  } finally {
    unsaved--;
    changes.dispatchEvent(new Event("saved"));
  }
}

// The times of the selected words and identifiers, whole.
const whole = ({ lane, items }) => ({ lane, start: items[0].start, end: items.reduce((end, own) => Math.max(end, own.end), 0) });

// Gives the function that sends an edit of what is selected now.
function editor(action, { lane, start, end } = state.selection ?? {}) {
  const { id } = state.recording;
  let { version } = state.recording;
  return (more = {}) => saving(async () => {
    const done = await post(`recordings/${id}/edit`, { action, version, lane, start, end, ...more });
    history.undo.push({ id, undo: done.undo });
    history.redo.length = 0;
    if (state.recording?.id === id) display(done.transcript);
    return done.told;
  }).finally(() => (version = state.recording?.id === id ? state.recording.version : version));
}

// `open` shows the recording that the edit was made in.
export const turnBack = (from, to, open) => saving(async () => {
  const { id, undo } = history[from].pop();
  history[to].push({ id, ...(await post("undo", { undo })) });
  await (state.recording?.id === id ? reload() : open(id));
  return from === "undo" ? "Undone." : "Done again.";
});

const said = () => state.selection.items.map((own) => own.text).filter(Boolean).join(" ");
const quoted = () => (said().length > 60 ? `“${said().slice(0, 60)}…”` : said() ? `“${said()}”` : "this stretch");
const everywhere = (label, value = true) => ({ name: "everywhere", label, value });
export const oneEdit = () => state.selection?.items.length === 1 && isEdit(state.selection.items[0]) && state.selection.items[0];

export function mark() {
  const send = editor("mark"), { start, end } = state.selection, time = { type: "number", step: "any", min: 0, required: true };
  const fields = [
    { name: "kind", label: "What it is", choices: known.kinds, value: oneEdit()?.kind },
    { name: "text", label: "What is said instead", placeholder: "Leave empty to have one drawn" },
    everywhere("Mark its other mentions too, in every recording"),
    { name: "start", label: "From, in seconds", value: start, ...time },
    { name: "end", label: "To", value: end, ...time },
  ];
  ask(`Mark ${quoted()}`, fields, "Mark", (typed) => send({ ...typed, start: +typed.start, end: +typed.end }));
}

export const silence = () => editor("silence")();

export function keep() {
  if (!state.selection.items.some(isEdit)) return editor("confirm")();
  const send = editor("keep", whole(state.selection));
  const warning = said() ? "It will be heard in the output." : "The plan has no words for it. Listen first: it will be heard in the output.";
  ask(`Keep ${quoted()}`, [warning, ...(said() ? [everywhere("Keep every mention in this recording", false)] : [])], "Keep", send);
}

export function edit() {
  if (!oneEdit()) return ask(`Correct ${quoted()}`, [{ name: "text", label: "What was said", value: said() }], "Correct", editor("correct"));
  const text = { name: "text", label: "What is said instead", value: oneEdit().surrogate ?? "", placeholder: "Silence" };
  ask(`Change the surrogate of ${quoted()}`, [text, everywhere("Everywhere, in every recording")], "Change", editor("surrogate", whole(state.selection)));
}

const LABELS = "People with the same label share a voice in every recording. “Speaker 3” and the like hold in this one only.";
const label = (title) => ({ name: "text", label: title, hints: state.recording.speakers, required: true });

export const assign = () => ask(`Who says ${quoted()}?`, [label("Speaker"), LABELS], "Change", editor("assign"));

export function relabel(speaker) {
  const send = editor("relabel", {}), field = label("A new label, or another speaker's to merge the two");
  ask(`Relabel or merge ${speaker}`, [field, LABELS], "Change", (typed) => send({ ...typed, speaker }));
}

// With the longest of their first sentences.
export function audition(speaker) {
  const places = state.items.flatMap((own, n) => (own.speaker === speaker ? [n] : [])).slice(0, 100);
  if (!places.length) throw new Error("This speaker says no word that was made out.");
  const length = ({ start, end }) => Math.min(end - start, 4);
  return play("after", places.map((n) => sentence(n)).reduce((best, own) => (length(own) > length(best) ? own : best)));
}

export async function reroll(speaker) {
  await editor("reroll", {})({ speaker });
  await audition(speaker);
}
