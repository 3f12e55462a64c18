// Every page works without this. It swaps a page in place after a `data-quick` link or form, keeps a part marked
// `data-refresh` up to date, and adds keys.

const main = () => document.querySelector("main");
const cards = () => [...document.querySelectorAll("article, [data-row]")];
const cardOf = (element) => element.closest("article, [data-row]");
const announce = (text) => (document.querySelector("#announcer").textContent = text);
let latest = 0;
let posting = false;
let refreshing;

async function load(url, options) {
  const reply = await fetch(url, { ...options, headers: { Accept: "text/html" } }).catch(() => null);
  const text = await reply?.text().catch(() => null);
  return [reply, new DOMParser().parseFromString(text ?? "", "text/html")];
}

const fieldsOf = (form, button) => new URLSearchParams([...new FormData(form, button)].filter(([, value]) => value));
const scriptsOf = (page) => [...page.querySelectorAll("script[src]")].map((script) => script.getAttribute("src"));

/** Shows the page that a request leads to. False if it is none to swap in, so that the browser should ask itself. */
async function swap(url, options) {
  const turn = ++latest;
  const [reply, page] = await load(url, options);
  if (turn !== latest) return true;
  if (!page.querySelector("main")) return false;
  const path = new URL(reply.url).pathname;
  if (path === "/sign-in") {
    location.assign(reply.url);
    return true;
  }
  const moved = reply.ok && path !== location.pathname;
  const focused = document.activeElement;
  const place = cards().indexOf(cardOf(focused));
  main().replaceWith(page.querySelector("main"));
  document.title = page.title;
  // The address of a form that answers with a page of its own cannot be loaded again.
  if (reply.ok && (reply.redirected || !options)) history[moved ? "pushState" : "replaceState"](null, "", reply.url);
  if (moved) arrive(page);
  const stayed = moved ? null : (document.getElementById(focused.id) ?? cards()[Math.min(place, cards().length - 1)]);
  const next = main().querySelector("[data-focus], [aria-invalid]") ?? stayed;
  (next ?? main()).focus({ preventScroll: !next });
  if (!next) scrollTo(0, 0);
  announce(main().querySelector("[data-announce]")?.textContent ?? "");
  shown();
  return true;
}

/** What lies outside `main` of a page that a form has led to. */
function arrive(page) {
  const section = page.querySelector(".side [aria-current]")?.getAttribute("href");
  for (const link of document.querySelectorAll(".side a.item")) {
    link.ariaCurrent = link.getAttribute("href") === section ? "true" : null;
  }
  for (const script of scriptsOf(page)) if (!scriptsOf(document).includes(script)) import(script);
}

function shown() {
  const tab = main().querySelector(".tabs [aria-current]");
  if (tab) tab.parentElement.scrollLeft = tab.offsetLeft + tab.offsetWidth / 2 - innerWidth / 2;
  for (const part of document.querySelectorAll("[data-module]")) import(part.dataset.module);
  refreshLater();
  document.dispatchEvent(new Event("swapped"));
}

function refreshLater() {
  clearTimeout(refreshing);
  const seconds = [...document.querySelectorAll("[data-refresh]")].map((part) => Number(part.dataset.refresh));
  if (seconds.length) refreshing = setTimeout(refresh, 1000 * Math.min(...seconds));
}

/** Makes a node like another and keeps what it can, so that a click, the focus or a selection in it survives. */
function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  const alike = node.nodeName === fresh.nodeName && node.id === fresh.id;
  if (!node.attributes || !alike) return node.replaceWith(fresh);
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);
  const [children, wanted] = [[...node.childNodes], [...fresh.childNodes]];
  if (children.length !== wanted.length) node.replaceChildren(...wanted);
  else children.forEach((child, place) => morph(child, wanted[place]));
}

/** Brings each part marked `data-refresh` up to date from its namesake on the page as it is now, unless it is in use. */
async function refresh() {
  const turn = latest;
  const [reply, page] = document.hidden || posting ? [] : await load(location.href);
  if (reply?.status === 404) return;
  if (turn !== latest || !reply?.ok) return refreshLater();
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-refresh]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh) delete part.dataset.refresh;
    if (!fresh || part.querySelector("input:checked, :popover-open")) continue;
    const [said, says] = [part, fresh].map((each) => each.querySelector("[data-announce]")?.textContent);
    morph(part, fresh);
    if (says && says !== said) announce(says);
  }
  if (!focused.isConnected) (document.getElementById(focused.id) ?? main()).focus({ preventScroll: true });
  refreshLater();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("quick" in form.dataset)) return;
  event.preventDefault();
  if (posting) return;
  // As attributes, since a field named `action` or `method` hides the property.
  const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.pathname;
  const fields = fieldsOf(form, event.submitter);
  if (form.getAttribute("method") !== "post") {
    const url = `${action}?${fields}`;
    if (!(await swap(url))) location.assign(url);
    return;
  }
  posting = form.ariaBusy = true;
  if (!(await swap(action, { method: "POST", body: fields }))) {
    alert("Sitewarden could not be reached. Check the connection, and load the page again.");
  }
  form.ariaBusy = null;
  posting = false;
});

document.addEventListener("change", (event) => {
  if (event.target.name && !event.target.dataset.results) event.target.closest("form[data-live]")?.requestSubmit();
});

// A field marked `data-results` searches while it is typed in. Only its results are replaced, so no key is lost.
document.addEventListener("input", async ({ target }) => {
  if (!target.dataset.results) return;
  const turn = ++latest;
  await new Promise((resolve) => setTimeout(resolve, 150));
  if (turn !== latest) return;
  const [reply, page] = await load(`${target.form.getAttribute("action")}?${fieldsOf(target.form)}`);
  const results = page.getElementById(target.dataset.results);
  if (turn !== latest || !results) return refreshLater();
  document.getElementById(results.id).replaceWith(results);
  history.replaceState(null, "", reply.url);
  announce(results.querySelector("[data-announce]")?.textContent ?? "");
  shown();
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-quick]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    if (!(await swap(link.href))) location.assign(link.href);
  }
  const copier = event.target.closest("[data-copy]");
  if (copier) {
    document.getElementById(copier.dataset.copy).select();
    // navigator.clipboard is missing on plain HTTP.
    if (document.execCommand("copy")) announce((copier.textContent = "Copied"));
  }
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (event.ctrlKey || event.metaKey || event.altKey || typing || document.querySelector(":popover-open")) return;
  const card = cardOf(event.target);
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const next = cards()[card ? cards().indexOf(card) + step : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  } else if (!event.repeat) {
    // A key belongs to the card in focus, or else to the page itself.
    const controls = [...main().querySelectorAll("[data-key]")].filter((each) => each.dataset.key === event.key);
    const control = controls.find((each) => [card, null].includes(cardOf(each)));
    if (!control) return;
    event.preventDefault();
    if (control.matches("input:not([type=checkbox])")) control.focus();
    else control.click();
  }
});

// Only `main` was swapped, so a step back to another page loads that page.
let here = location.pathname;
document.addEventListener("swapped", () => (here = location.pathname));
addEventListener("popstate", () => location.pathname === here || location.reload());

shown();
