// Runs among the page's own scripts, before them, to expose the two things that the reader cannot see from outside.
(() => {
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    return attachShadow.call(this, { ...options, mode: "open" });
  };

  const setTimeout = window.setTimeout;
  window.setTimeout = function (handler, delay, ...rest) {
    if (delay > 100) document.dispatchEvent(new CustomEvent("sitewarden:timer", { detail: +delay }));
    return setTimeout.call(window, handler, delay, ...rest);
  };
})();
