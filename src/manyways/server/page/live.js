// Drives the form of the live page, and keeps the report below it current.
// Text from the study enters the page through textContent only.

const POLL_MS = 1500;
const REST = 3; // after a redraw, rest this many times as long, so that a robot keeps its pace
const MOST_CARDS = 20;
const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

const find = (id) => document.getElementById(id);
const cards = new Map(); // by trial id: the pending trials, and the last one finished here
const finished = new Set(); // here; a list of pending trials may be older than that
let askKey = null; // kept until an answer comes, so that pressing Ask again is a retry

async function send(route, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  // The page's own address may hold a user name and password, which fetch refuses.
  const url = new URL(route, location.origin + location.pathname);
  const response = await fetch(url, body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. It is safe to try again.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return route ? response.json() : response.text();
}

// A browser's own number field can read "1,5" as 15.
function numberIn(input) {
  const text = input.value.trim().replace("−", "-");
  const value = Number(text.replace(",", "."));
  if (NUMBER.test(text) && !MAYBE_THOUSANDS.test(text) && Number.isFinite(value)) return value;
  input.focus();
  const label = input.labels[0].textContent.trim();
  throw new Error(`${label} is ${text ? `"${text}"` : "empty"}; type a number such as 1.25`);
}

const inputsOf = (form, group) => [...form.querySelectorAll(`[data-group="${group}"]`)];
const valuesOf = (inputs) => Object.fromEntries(inputs.map((i) => [i.dataset.name, numberIn(i)]));

// Six digits, or more where a range is narrow beside its size.
function short(value, width) {
  const extra = Math.abs(value) > width ? Math.floor(Math.log10(Math.abs(value) / width)) : 0;
  return String(Number(value.toPrecision(Math.min(6 + extra, 17))));
}

// A trial's values as [name, number] pairs, with a pair for each entry of a block.
function flat(values) {
  return Object.entries(values).flatMap(([name, value]) =>
    Array.isArray(value) ? value.map((entry, i) => [`${name}[${i}]`, entry]) : [[name, value]],
  );
}

// Runs one action at a time on a form, and shows any error there.
async function attempt(form, action) {
  const buttons = form.querySelectorAll("button");
  const trouble = form.querySelector(".trouble");
  buttons.forEach((button) => (button.disabled = true));
  trouble.textContent = "";
  try {
    await action();
  } catch (error) {
    trouble.textContent = error.message;
  }
  buttons.forEach((button) => (button.disabled = false));
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function showTrial(trial) {
  if (cards.has(trial.id) || finished.has(trial.id)) return;
  const form = find("trial").content.firstElementChild.cloneNode(true);
  const values = new Map([...flat(trial.params), ...flat(trial.context)]);
  const heading = [`Trial ${trial.id}`];
  for (const input of form.querySelectorAll("details input")) {
    const { group, name, width } = input.dataset;
    const text = short(values.get(name), Number(width));
    input.defaultValue = values.get(name);
    if (group === "context") heading.push(`${name} = ${text}`);
    else form.querySelector("dl").append(element("div", element("dt", name), element("dd", text)));
  }
  form.querySelector("h2").textContent = heading.join(" · ");
  const act = (route) => attempt(form, () => finish(form, trial.id, route));
  form.onsubmit = (event) => {
    event.preventDefault();
    act(finished.has(trial.id) ? "correct" : "tell");
  };
  // Enter beside a reason could mean either Fail or Discard, and surely not Tell.
  form.elements.reason.onkeydown = (event) => event.key !== "Enter";
  for (const button of form.querySelectorAll("[type=button]")) button.onclick = () => act(button.value);
  cards.set(trial.id, form);
  find("trials").prepend(form);
}

function outcomeIn(form, route) {
  const body = {};
  if (route === "fail" || route === "discard") {
    body.reason = form.elements.reason.value;
  } else if (inputsOf(form, "reached").length) {
    const cost = form.querySelector("[data-name=cost]");
    body.reached = valuesOf(inputsOf(form, "reached"));
    if (cost.value.trim()) body.cost = numberIn(cost);
  } else {
    body.reward = numberIn(form.querySelector("[data-name=reward]"));
  }
  for (const group of route === "discard" ? [] : ["params", "context"]) {
    const inputs = inputsOf(form, group);
    const isChanged = inputs.some((input) => input.value !== input.defaultValue);
    if (isChanged || (route === "correct" && inputs.length)) body[group] = valuesOf(inputs);
  }
  return body;
}

async function finish(form, id, route) {
  const { state } = await send(route, { id, ...outcomeIn(form, route) });
  for (const other of finished) if (other !== id) dropCard(other);
  finished.add(id);
  form.className = "card done";
  form.querySelector("h2").textContent = `Trial ${id} is ${route === "correct" ? "corrected" : state}`;
}

function dropCard(id) {
  cards.get(id)?.remove();
  cards.delete(id);
}

async function ask(event) {
  const form = find("ask");
  const chosen = event.submitter?.value === "choose";
  const context = chosen ? "choose" : valuesOf(inputsOf(form, "context"));
  askKey ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  const trial = await send("ask", { context, key: `page ${askKey} ${JSON.stringify(context)}` });
  askKey = null;
  showTrial(trial);
  cards.get(trial.id)?.querySelector("input").focus({ preventScroll: true });
}

async function showPending() {
  const earlier = [...cards.keys()]; // a card that comes meanwhile is newer than the list
  const pending = await send("pending");
  const ids = new Set(pending.map((trial) => trial.id));
  for (const id of earlier) if (!ids.has(id) && !finished.has(id)) dropCard(id);
  const unseen = pending.filter((trial) => !cards.has(trial.id) && !finished.has(trial.id));
  const shown = unseen.slice(Math.max(unseen.length - Math.max(MOST_CARDS - cards.size, 0), 0));
  shown.forEach(showTrial);
  find("more").hidden = shown.length === unseen.length;
  find("more").textContent = `${unseen.length - shown.length} more trials are pending.`;
}

async function showReport() {
  const page = new DOMParser().parseFromString(await send(""), "text/html");
  find("report").replaceWith(page.getElementById("report"));
}

// Calls `show` whenever the study has changed since it had this many events.
async function follow(show, events) {
  for (;;) {
    const began = performance.now();
    try {
      const now = document.hidden ? events : (await send("status")).events;
      if (now !== events) await show();
      events = now;
      find("offline").hidden = true;
    } catch {
      find("offline").hidden = false;
    }
    const rest = Math.max(POLL_MS, REST * (performance.now() - began));
    await new Promise((wake) => setTimeout(wake, rest));
  }
}

find("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(find("ask"), () => ask(event));
});
follow(showPending, null);
follow(showReport, Number(find("desk").dataset.events));
