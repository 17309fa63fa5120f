// Making elements. A string always becomes text, and never markup.

export const $ = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

export function clock(seconds, decimals = 0) {
  const whole = Math.floor(seconds * 10 ** decimals) / 10 ** decimals;
  return `${Math.floor(whole / 60)}:${(whole % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

const COLOURS = ["#0b62a4", "#a84400", "#00734f", "#9b3f77", "#6b5b00", "#444b8f"];
export const colourOf = (speakers, label) => COLOURS[speakers.indexOf(label) % COLOURS.length] ?? "";

// Replaces a list's rows, and keeps the keyboard's place among them.
export function fill(list, rows) {
  const place = [...list.querySelectorAll("button")].indexOf(document.activeElement);
  list.replaceChildren(...rows);
  list.querySelectorAll("button")[place]?.focus();
}

function control({ name, label, value = "", choices, hints, ...more }) {
  if (typeof value === "boolean") {
    return make("label", { className: "tick" }, make("input", { type: "checkbox", name, checked: value }), label);
  }
  if (choices) {
    const options = choices.map((own) => make("option", { selected: own === value }, own));
    return make("label", {}, label, make("select", { name }, ...options));
  }
  const input = make("input", { name, value, autocomplete: "off", spellcheck: false, ...more });
  if (hints) input.setAttribute("list", "hints");
  const list = make("datalist", hints ? { id: "hints" } : {}, ...(hints ?? []).map((own) => make("option", { value: own })));
  return make("label", {}, label, input, list);
}

// A form in a dialog. It stays open, with what was typed, for as long as `act` fails.
export function ask(title, parts, verb, act) {
  const dialog = $("dialog"), fault = make("p", { className: "error", role: "alert" });
  const confirm = make("button", { className: "main" }, verb);
  const cancel = make("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const shown = parts.map((own) => (own instanceof Node ? own : own.name ? control(own) : make("p", {}, own)));
  const form = make("form", {}, make("h2", {}, title), ...shown, fault, make("menu", {}, confirm, act ? cancel : ""));
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || event.target.tagName !== "SELECT") return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.disabled) return;
    const named = [...form.elements].filter((own) => own.name);
    confirm.disabled = true;
    try {
      await act?.(Object.fromEntries(named.map((own) => [own.name, own.type === "checkbox" ? own.checked : own.value])));
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
    confirm.disabled = false;
  };
  dialog.replaceChildren(form);
  dialog.showModal();
  form.querySelector("input, select")?.select?.();
}
