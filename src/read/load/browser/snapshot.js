/**
 * The page as it is drawn, with its shadow trees and its own frames in their places. It runs in the page.
 * @param {number} maxHtml The longest HTML to return.
 */
function snapshot(maxHtml) {
  const START_CHARS = 1000;
  // Elements of a document without a window load nothing and run nothing.
  const inert = document.implementation.createHTMLDocument();

  /** @param {Element} element @returns {Iterable<Node>} */
  function drawnChildren(element) {
    if (element instanceof HTMLSlotElement && element.assignedNodes().length > 0) return element.assignedNodes();
    return (element.shadowRoot ?? element).childNodes;
  }

  /** @param {Node} node @param {Node} parent */
  function copy(node, parent) {
    if (node.nodeType === Node.TEXT_NODE) {
      parent.appendChild(inert.importNode(node));
      return;
    }
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    const element = /** @type {Element} */ (node);
    // Scripts that hold a date, an author or a formula are content.
    const isData = element.matches("script[type*='ld+json'], script[type^='math/']");
    if (element.matches("script, noscript, style, template") && !isData) return;
    const frame = /** @type {HTMLIFrameElement} */ (element).contentDocument?.body;
    const twin = parent.appendChild(frame ? inert.createElement("div") : inert.importNode(element));
    for (const child of drawnChildren(frame ?? element)) copy(child, twin);
  }

  inert.documentElement.remove();
  copy(document.documentElement, inert);
  const html = `<!doctype html>${inert.documentElement.outerHTML}`;
  for (const script of inert.querySelectorAll("script")) script.remove();
  const text = (inert.body?.textContent ?? "").replace(/\s+/g, " ").trim();
  return {
    url: location.href,
    title: document.title.slice(0, START_CHARS).toWellFormed(),
    loadedAt: performance.timeOrigin,
    isLoaded: document.readyState === "complete",
    textLength: text.length,
    // Half of a surrogate pair has no form in UTF-8.
    textStart: text.slice(0, START_CHARS).toWellFormed(),
    html: html.length <= maxHtml ? html.toWellFormed() : null,
  };
}
