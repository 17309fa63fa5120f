// Asking the server, and telling the person. Addresses are relative, so that they carry the page's token.

import { $ } from "./dom.js";

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("the server does not answer. Start voiceveil review again, and open its new address");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const get = async (path, query) => (await request(path, query)).json();
export const post = async (path, body = {}) => (await request(path, {}, { method: "POST", body: JSON.stringify(body) })).json();

export function tell(text) {
  $("#told").textContent = text;
}

// It stays until the person closes it.
export function alarm(text) {
  $("#alarm span").textContent = text;
  $("#alarm").hidden = false;
}

$("#alarm button").onclick = () => ($("#alarm").hidden = true);
