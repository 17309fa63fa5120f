// The recordings with their progress, new ones, and rendering them.

import { $, ask, clock, counted, fill, make } from "./dom.js";
import { display, known } from "./editing.js";
import { preferences, stop } from "./player.js";
import { alarm, get, post, request, tell } from "./server.js";
import { state } from "./transcript.js";
import { setLevels } from "./waveform.js";

let rows = [], wanted = "", asked = 0;

function summary(row) {
  if (row.error) return "Its plan cannot be read";
  const parts = [clock(row.seconds), counted(row.identifiers, "identifier"), counted(row.doubts, "doubt")];
  return [...parts, ...(row.edited ? ["edited"] : [])].join(" · ");
}

function draw() {
  fill($("#recordings"), rows.map((row) => {
    const properties = { className: "row", title: row.name, ariaCurrent: row.id === wanted, onclick: () => open(row.id) };
    return make("li", {}, make("button", properties, row.checked ? "✓ " : "", row.name, make("small", {}, summary(row))));
  }));
  const row = rows.find((own) => own.id === wanted);
  if (row) [$("#name").textContent, $("#check").ariaPressed] = [row.name, row.checked];
}

// As many as are shown, or a page `more`.
export async function list(more = false) {
  const own = ++asked, found = [];
  let page;
  do {
    page = await get("recordings", { wanted: $("#filter").value, first: found.length });
    found.push(...page.rows);
  } while (page.more && found.length < rows.length + more);
  if (own !== asked) return;
  [rows, known.kinds, $("#more").hidden] = [found, page.kinds, !page.more];
  $("#progress span").textContent = `${page.checked} of ${page.total} checked`;
  Object.assign($("#progress progress"), { max: page.total || 1, value: page.checked });
  if (!page.total) $("#name").textContent = "No recordings yet. Drop some here.";
  draw();
  if (!wanted && rows.length) await open((rows.find((row) => row.id === location.hash.slice(1)) ?? rows.find((row) => !row.checked) ?? rows[0]).id);
}

export async function open(id) {
  stop();
  history.replaceState(null, "", `#${(wanted = id)}`);
  draw();
  const recording = await get(`recordings/${id}`).catch((error) => alarm(error.message));
  if (wanted !== id) return;
  display(recording ?? null);
  setLevels([]);
  $("#transcript").focus();
}

export function step(by) {
  const row = rows[rows.findIndex((own) => own.id === wanted) + by];
  return row && open(row.id);
}

export async function check() {
  await post(`recordings/${state.recording.id}/checked`, { checked: $("#check").ariaPressed !== "true" });
  await list();
}

export async function render() {
  const outlook = await get("render");
  const again = outlook.again.map((own) => `What has changed is made again in ${own.output}${own.options && `, with ${own.options}`}.`);
  const fields = [
    { name: "output", label: "The folder for recordings that have no output yet", value: outlook.output, required: true },
    { name: "preset", label: "Their preset", choices: ["balanced", "private", "expressive"], value: preferences.preset || outlook.preset },
  ];
  const parts = [`${$("#progress span").textContent}. Rendering does not wait for the others.`, ...again, ...(outlook.new ? fields : [])];
  ask("Render", parts, "Render", (typed) => post("render", typed).then(() => (preferences.preset = typed.preset ?? "")));
}

let shown = "", finished = 0;
export async function showJob({ busy, title, share, told, errors, outdated, finished: count }) {
  const now = JSON.stringify([busy, title, told, errors, outdated]);
  if (now !== shown) {
    const running = [make("p", {}, `${title}…`), make("progress"), make("button", { onclick: () => post("stop") }, "Stop")];
    const faults = [...errors, ...(outdated && !busy ? ["There are edits since the last rendering."] : [])];
    const lines = [...told.map((own) => make("p", {}, own)), ...faults.map((own) => make("p", { className: "error" }, own))];
    $("#job").replaceChildren(...lines, ...(busy ? running : []));
    $("[data-do=render]").disabled = busy;
  }
  if (busy && share) $("#job progress").value = share;
  shown = now;
  if (finished !== (finished = count)) await list();
}

async function add(files) {
  for (const file of [...files]) {
    tell(`Copying ${file.name} into the vault…`);
    await request("drop", { name: file.name }, { method: "POST", body: file }).catch((error) => alarm(`${file.name}: ${error.message}`));
    tell("");
  }
}

$("#filter").oninput = () => list();
$("#more").onclick = () => list(true);
$("#add").onclick = () => $("#files").click();
$("#files").onchange = (event) => add(event.target.files).then(() => (event.target.value = ""));
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") add(event.dataTransfer.files);
  });
}
