// The open recording's words, and which of them or which times are selected.

import { $, clock, colourOf, make } from "./dom.js";

const LONGEST = 10; // seconds of a sentence
const box = $("#transcript");
let drawn = new Map(), lit = [], playing = null;

export const state = { recording: null, items: [], selection: null, anchor: 0, cursor: -1 };
export const changes = new EventTarget();
export const isEdit = (item) => item.kind !== "word" && item.kind !== "doubt";
export const isDoubt = (item) => item.kind === "doubt" || item.kind === "unheard";
export const spoken = (item) => item.surrogate || (item.surrogate === null ? "(to be drawn)" : "(silence)");

function span(item) {
  if (!isEdit(item)) return make("span", item.kind === "doubt" ? { className: "doubt" } : {}, item.text);
  if (item.kind === "unheard") return make("span", { className: "unheard" }, "[not made out, and removed]");
  const parts = [make("del", {}, item.text || `[${item.kind}]`), " ", make("ins", {}, spoken(item))];
  return make("span", { className: "found", title: item.kind }, ...parts);
}

function paragraph({ speaker, lane }, items, recording) {
  const where = recording.lanes > 1 ? `channel ${lane + 1}` : "";
  const heading = [speaker, where, clock(items[0].start)].filter(Boolean).join(" · ");
  const element = make("p", {}, make("b", {}, heading), ...items.flatMap((item) => [span(item), " "]));
  element.style.setProperty("--who", colourOf(recording.speakers, speaker));
  return element;
}

// Paragraphs that are as they were keep their elements, and so the view keeps its place.
export function show(recording) {
  const same = recording?.id === state.recording?.id, before = same ? drawn : new Map();
  const reheard = same && recording && recording.heard !== state.recording.heard;
  const top = reheard && state.items.find((own) => own.block.offsetTop - box.offsetTop >= box.scrollTop);
  Object.assign(state, { recording, items: [] });
  drawn = new Map();
  for (const own of recording?.paragraphs ?? []) {
    const key = JSON.stringify([own, recording.speakers]), { lane, speaker } = own;
    const items = own.items.map(([start, end, text, kind, surrogate]) => ({ start, end, text, kind, surrogate, lane, speaker }));
    const block = before.get(key) ?? paragraph(own, items, recording);
    drawn.set(key, block);
    items.forEach((item, n) => state.items.push(Object.assign(item, { block, element: block.children[n + 1] })));
  }
  const wanted = new Set(drawn.values());
  for (const child of [...box.children]) if (!wanted.has(child)) child.remove();
  let next = box.firstChild;
  for (const block of wanted) {
    if (block === next) next = next.nextSibling;
    else box.insertBefore(block, next);
  }
  if (!same) box.scrollTop = 0;
  if (top && box.scrollTop) state.items[nearest(top.start, top.lane)].block.scrollIntoView();
  if (same && state.selection) selectTimes(state.selection, false);
  else light(null, []);
}

export function nearest(time, lane = null) {
  const away = (own) => (lane !== null && own.lane !== lane ? Infinity : Math.max(own.start - time, time - own.end));
  return state.items.reduce((best, own, n) => (best < 0 || away(own) < away(state.items[best]) ? n : best), -1);
}

function light(selection, items) {
  for (const item of lit) item.element.classList.remove("chosen");
  for (const item of (lit = items)) item.element.classList.add("chosen");
  state.selection = selection && { ...selection, items };
  if (!selection) state.cursor = -1;
  changes.dispatchEvent(new Event("selection"));
}

export function select(cursor, extend = false, scroll = true) {
  if (!state.items.length) return;
  state.cursor = Math.max(0, Math.min(cursor, state.items.length - 1));
  if (!extend || !state.selection) state.anchor = state.cursor;
  const { lane } = state.items[state.anchor], [first, last] = [state.anchor, state.cursor].sort((a, b) => a - b);
  const items = state.items.slice(first, last + 1).filter((own) => own.lane === lane);
  light({ lane, start: items[0].start, end: items.reduce((end, own) => Math.max(end, own.end), 0) }, items);
  if (scroll) state.items[state.cursor].element.scrollIntoView({ block: "nearest" });
}

export function selectTimes({ lane, start, end }, scroll = true) {
  const middle = (own) => (own.start + own.end) / 2;
  const inside = (own) => (start <= middle(own) && middle(own) <= end) || (isEdit(own) && own.start < end && own.end > start);
  const items = state.items.filter((own) => own.lane === lane && inside(own));
  state.cursor = items.length ? state.items.indexOf(items.at(-1)) : nearest(start, lane);
  state.anchor = items.length ? state.items.indexOf(items[0]) : state.cursor;
  light({ lane, start, end }, items);
  if (scroll) state.items[state.cursor]?.element.scrollIntoView({ block: "nearest" });
}

// The times of the sentence around an item, with a little of the pauses.
export function sentence(place = state.cursor) {
  const { items } = state, ends = (own) => /[.?!]["”']?$/.test(own.text);
  let first = place, last = place;
  const joins = (a, b) => a && b && a.block === b.block && !ends(a);
  while (joins(items[first - 1], items[first]) && items[place].end - items[first - 1].start < LONGEST / 2) first--;
  while (joins(items[last], items[last + 1]) && items[last + 1].end - items[first].start < LONGEST) last++;
  return { start: Math.max(0, items[first].start - 0.15), end: Math.min(state.recording.seconds, items[last].end + 0.2) };
}

export function follow(time) {
  const item = time === null ? null : state.items.find((own) => own.start <= time && time < own.end);
  if (item === playing) return;
  playing?.element.classList.remove("playing");
  (playing = item)?.element.classList.add("playing");
  item?.element.scrollIntoView({ block: "nearest" });
}

function placeOf(event) {
  const element = event.target.closest("p > span");
  return element ? state.items.findIndex((own) => own.element === element) : -1;
}

let dragging = false;
box.onpointerdown = (event) => {
  dragging = !event.button && placeOf(event) >= 0;
  if (dragging) select(placeOf(event), event.shiftKey, false);
};
box.onpointerover = (event) => dragging && placeOf(event) >= 0 && select(placeOf(event), true, false);
addEventListener("pointerup", () => {
  if (dragging) changes.dispatchEvent(new Event("picked"));
  dragging = false;
});
