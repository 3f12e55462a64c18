// Says when a page is still and what it holds. It has a world of its own, whose built-ins the page cannot replace.
(() => {
  if (window !== top) return;
  const LONGEST_TIMER_MS = 1500;
  const MAX_SCRIPTS = 1000;
  const HTML = "http://www.w3.org/1999/xhtml";
  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const RAW = /^(script|style|xmp|iframe|noembed|noframes|noscript)$/;
  const ACTIVE = "script, iframe, form, object, embed";
  const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

  // A form's fields hide the form's own properties of the same name, so those are read from the prototypes.
  const getter = (type, name) => Function.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const childrenOf = getter(Node, "childNodes");
  const nameOf = getter(Element, "localName");
  const namespaceOf = getter(Element, "namespaceURI");
  const attributesOf = getter(Element, "attributes");
  const shadowOf = getter(Element, "shadowRoot");
  const slotOf = getter(Element, "assignedSlot");
  const within = (element, selector) => Element.prototype.querySelectorAll.call(element, selector);
  const escape = (text) => text.replace(/[&<>"]/g, (character) => ENTITIES[character]);

  const firstBase = location.href.split("#")[0];
  const scripts = new Set();
  let busyUntil = performance.now();
  const busy = (ms) => (busyUntil = Math.max(busyUntil, performance.now() + ms));

  document.addEventListener("sitewarden:timer", ({ detail }) => detail <= LONGEST_TIMER_MS && busy(detail));
  new MutationObserver((records) => {
    busy(0);
    for (const { removedNodes } of records)
      for (const node of removedNodes)
        if (node instanceof Element)
          for (const script of nameOf(node) === "script" ? [node] : within(node, "script"))
            if (scripts.size < MAX_SCRIPTS) scripts.add(script);
  }).observe(document, { subtree: true, childList: true, characterData: true });

  globalThis.progress = () => ({ state: document.readyState, still: (performance.now() - busyUntil) / 1000 });

  // Null if it is longer than `limit`. `loaded` holds the URLs of the scripts that the page asked for.
  globalThis.read = (limit, loaded) => {
    const parts = ["<!DOCTYPE html>"];
    const unseen = new Set(loaded);
    const moved = location.href.split("#")[0] !== firstBase;
    const root = document.documentElement;
    let size = 0;
    const write = (text) => {
      if ((size += text.length) > limit) throw new RangeError("limit");
      parts.push(text);
    };

    function open(element, name) {
      write(`<${name}`);
      for (let { name: key, value } of attributesOf(element)) {
        // Frameworks copy what was typed into the attribute.
        if (name === "input" && key === "value" && element.type === "password") continue;
        // After `pushState`, a relative link no longer means what it would at the URL that was fetched.
        if (moved && name === "a" && key === "href" && typeof element.href === "string") value = element.href;
        write(` ${key}="${escape(value)}"`);
      }
      write(">");
    }

    function visit(node, inShadow) {
      if (node instanceof Text) return write(escape(node.data));
      if (!(node instanceof Element)) return;
      const isHtml = namespaceOf(node) === HTML;
      const name = nameOf(node) === "plaintext" ? "pre" : nameOf(node);
      if (name === "meta" && (node.hasAttribute?.("charset") || /^content-type$/i.test(node.httpEquiv))) return;
      // Outside its shadow tree a style sheet would apply to the whole page.
      if (name === "style" && inShadow) return;
      if (node instanceof HTMLSlotElement && inShadow) {
        const assigned = node.assignedNodes();
        for (const child of assigned.length ? assigned : childrenOf(node)) visit(child, true);
        return;
      }
      open(node, name);
      if (isHtml && VOID.test(name)) return;
      if (name === "head") write('<meta charset="utf-8">');
      if (name === "script") unseen.delete(String(node.src).split("#")[0]);
      const shadow = shadowOf(node);
      if (isHtml && RAW.test(name)) {
        const text = [...childrenOf(node)].map((child) => (child instanceof Text ? child.data : "")).join("");
        write(text.replace(new RegExp(`</(?=${name})`, "gi"), "<\\/"));
      } else {
        for (const child of childrenOf(shadow ?? node)) visit(child, inShadow || shadow !== null);
      }
      if (shadow) unslotted(node);
      if (node === (document.body ?? root)) departed();
      write(`</${name}>`);
    }

    // They are not shown, but a script among them has run.
    function unslotted(host) {
      for (const child of childrenOf(host))
        if (child instanceof Element && !slotOf(child))
          for (const active of Element.prototype.matches.call(child, ACTIVE) ? [child] : within(child, ACTIVE))
            visit(active, true);
    }

    // A script that removed itself, or that another imported, has run all the same. Their order is a matter of timing.
    function departed() {
      const text = (script) => script.outerHTML;
      const gone = [...scripts].filter((script) => !script.isConnected);
      for (const script of gone.sort((a, b) => text(a).localeCompare(text(b)))) visit(script, false);
      for (const script of document.scripts) unseen.delete(script.src.split("#")[0]);
      for (const url of [...unseen].sort()) write(`<script src="${escape(url)}"></script>`);
    }

    try {
      if (root) visit(root, false);
    } catch (error) {
      if (size > limit) return null;
      throw error;
    }
    return { html: parts.join("").toWellFormed(), url: location.href, height: root?.scrollHeight ?? 0 };
  };
})();
