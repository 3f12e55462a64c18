// Every page works without this. It swaps a page in place after a `data-quick` link or form, and adds keys.

const main = () => document.querySelector("main");
const cards = () => [...document.querySelectorAll("article")];
const announce = (text) => (document.querySelector("#announcer").textContent = text);
let latest = 0;
let posting = false;

/** Shows the page that a request leads to. False if it is none to swap in, so that the browser should ask itself. */
async function swap(url, options) {
  const turn = ++latest;
  const reply = await fetch(url, { ...options, headers: { Accept: "text/html" } }).catch(() => null);
  const text = await reply?.text().catch(() => null);
  if (turn !== latest) return true;
  const page = new DOMParser().parseFromString(text ?? "", "text/html");
  if (!page.querySelector("main")) return false;
  if (new URL(reply.url).pathname === "/sign-in") {
    location.assign(reply.url);
    return true;
  }
  const focused = document.activeElement;
  const place = cards().indexOf(focused.closest("article"));
  main().replaceWith(page.querySelector("main"));
  document.title = page.title;
  if (reply.ok) history.replaceState(null, "", reply.url);
  const next =
    main().querySelector("[data-focus]") ??
    document.getElementById(focused.id) ??
    cards()[Math.min(place, cards().length - 1)];
  (next ?? main()).focus({ preventScroll: !next });
  if (!next) scrollTo(0, 0);
  announce(main().querySelector("[data-announce]")?.textContent ?? "");
  return true;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("quick" in form.dataset)) return;
  event.preventDefault();
  if (posting) return;
  const fields = new URLSearchParams([...new FormData(form, event.submitter)].filter(([, value]) => value));
  if (form.method === "get") {
    const url = `${form.action}?${fields}`;
    if (!(await swap(url))) location.assign(url);
    return;
  }
  posting = true;
  if (!(await swap(form.action, { method: "POST", body: fields }))) {
    alert("Sitewarden could not be reached. Check the connection, and load the page again.");
  }
  posting = false;
});

document.addEventListener("change", (event) => event.target.closest("form[data-live]")?.requestSubmit());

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
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  const card = event.target.closest("article");
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const next = cards()[card ? cards().indexOf(card) + step : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  } else if (!event.repeat) {
    // A key belongs to the card in focus, or else to the page itself.
    const controls = [...main().querySelectorAll("[data-key]")].filter((each) => each.dataset.key === event.key);
    controls.find((each) => [card, null].includes(each.closest("article")))?.click();
  }
});
