// Playing a stretch, as it was recorded or as it will be shared.

import { request, tell } from "./server.js";
import { follow, state } from "./transcript.js";
import { setHead } from "./waveform.js";

const STRETCH = 30; // seconds that are fetched at once
const audio = document.body.appendChild(new Audio());
let turn = 0;

export const isPlaying = () => !audio.paused;
export const preferences = { preset: "" };

export function stop() {
  turn++;
  audio.pause();
  follow(null);
  setHead(null);
}

// With `onwards`, it goes on to the end of the recording.
export async function play(side, { start, end }, onwards = false) {
  stop();
  const own = turn, { id, seconds } = state.recording;
  end = Math.min(onwards ? seconds : end, start + STRETCH, seconds);
  if (side === "after") tell("Speaking it…");
  const sound = await (await request(`recordings/${id}/${side}`, { start, end, ...preferences })).blob();
  if (own !== turn) return;
  if (side === "after") tell(state.recording.keeps ? "In the output, a kept speaker has their own voice." : "");
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(sound);
  audio.onended = () => (onwards && end < seconds ? play(side, { start: end }, true) : stop());
  await audio.play().catch((error) => error.name === "AbortError" || Promise.reject(error));
  (function step() {
    if (own !== turn) return;
    follow(start + audio.currentTime);
    setHead(start + audio.currentTime);
    setTimeout(step, 50);
  })();
}
