// The sound's level around the selection, one row for each lane, and the whole recording in a strip.

import { $, clock } from "./dom.js";
import { changes, isDoubt, isEdit, nearest, select, selectTimes, state } from "./transcript.js";

const FRAME_RATE = 40, WIDTH = 20; // seconds in view
const detail = $("#detail"), overview = $("#overview");
let levels = new Uint8Array(), left = 0, head = null, drag = null;

const width = () => Math.min(WIDTH, state.recording.seconds);
const timeAt = (event, canvas, start, length) => start + length * Math.max(0, Math.min(1, event.offsetX / canvas.clientWidth));

function paint(canvas, start, length) {
  const { clientWidth: wide, clientHeight: high } = canvas, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [wide * devicePixelRatio, high * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const { lanes } = state.recording, row = high / lanes, frames = levels.length / lanes;
  const x = (time) => ((time - start) / length) * wide;
  const shade = (colour, own) => {
    pen.fillStyle = colour;
    pen.fillRect(x(own.start), (own.lane ?? 0) * row, Math.max(1.5, x(own.end) - x(own.start)), "lane" in own ? row : high);
  };
  shade("#f6f7f9", { start, end: start + length });
  for (const own of state.items) if (own.kind !== "word") shade(isDoubt(own) ? "#f5dd5d" : isEdit(own) && "#ffc08a", own);
  if (state.selection) shade("#7db8f5aa", state.selection);
  pen.fillStyle = "#44505e";
  for (let lane = 0; lane < lanes; lane++) {
    for (let column = 0; column < wide; column++) {
      const [first, stop] = [column, column + 1].map((own) => Math.floor((start + (own / wide) * length) * FRAME_RATE));
      const part = levels.subarray(lane * frames + first, lane * frames + Math.min(frames, Math.max(stop, first + 1)));
      const size = Math.max(1, (part.reduce((sum, own) => sum + own, 0) / (part.length || 1) / 255) * row * 0.85);
      pen.fillRect(column, (lane + 0.5) * row - size / 2, 1, size);
    }
  }
  if (head !== null) shade("#0b62a4", { start: head, end: head });
  if (canvas === overview) return shade("#0b62a433", { start: left, end: left + width() });
  pen.fillStyle = "#5b626c";
  for (let time = Math.ceil(start / 5) * 5; time < start + length; time += 5) pen.fillText(clock(time), x(time) + 2, 10);
}

export function draw(all = true) {
  if (!state.recording) return void (detail.width = overview.width = 0);
  left = Math.max(0, Math.min(left, state.recording.seconds - width()));
  paint(detail, left, width());
  if (all) paint(overview, 0, state.recording.seconds);
}

export const hasLevels = () => levels.length > 0;

export function setLevels(bytes) {
  levels = new Uint8Array(bytes);
  draw();
}

function reveal(time) {
  const moved = time < left || time > left + width() - 1;
  if (moved) left = time - width() / 4;
  return moved;
}

export function setHead(time) {
  head = time;
  draw(time === null || reveal(time));
}

changes.addEventListener("selection", () => {
  if (state.selection && !drag) reveal(state.selection.start);
  draw();
});
detail.onpointerdown = (event) => {
  if (!state.recording) return;
  const lane = Math.min(state.recording.lanes - 1, Math.floor((event.offsetY / detail.clientHeight) * state.recording.lanes));
  drag = { lane, from: timeAt(event, detail, left, width()), x: event.offsetX, moved: false };
  detail.setPointerCapture(event.pointerId);
};
detail.onpointermove = (event) => {
  if (!drag || !(drag.moved ||= Math.abs(event.offsetX - drag.x) > 3)) return;
  const [start, end] = [drag.from, timeAt(event, detail, left, width())].map((own) => +own.toFixed(2)).sort((a, b) => a - b);
  selectTimes({ lane: drag.lane, start, end });
};
detail.onpointerup = () => {
  if (!drag) return;
  if (!drag.moved) select(nearest(drag.from, drag.lane));
  drag = null;
  changes.dispatchEvent(new Event("picked"));
};
detail.onwheel = (event) => {
  event.preventDefault();
  left += (event.deltaX + event.deltaY) / 60;
  draw();
};
overview.onclick = (event) => {
  if (!state.recording) return;
  const time = timeAt(event, overview, 0, state.recording.seconds);
  select(nearest(time));
  left = time - width() / 2;
  draw();
  $("#transcript").focus();
};
new ResizeObserver(() => draw()).observe(detail);
