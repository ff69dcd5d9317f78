// What Firedrill does to a page that no mouse or key does. It runs in an isolated world, which shares the
// page's DOM and none of its scripts' variables. Most functions take the node that they act on first.
(() => {
  const tidy = (text) => text.replace(/\s+/g, " ").trim();
  const outer = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;

  function announce(node) {
    node.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    node.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function scrolls(node, right, down) {
    const { overflowX, overflowY } = getComputedStyle(node);
    const can = (overflow, whole, shown) => /auto|scroll/.test(overflow) && whole > shown;
    return (right && can(overflowX, node.scrollWidth, node.clientWidth)) || (down && can(overflowY, node.scrollHeight, node.clientHeight));
  }

  function moves(node, left, top) {
    const before = [node.scrollLeft, node.scrollTop];
    node.scrollBy({ left, top, behavior: "instant" });
    return node.scrollLeft !== before[0] || node.scrollTop !== before[1];
  }

  function layer(style) {
    const node = document.documentElement.appendChild(document.createElementNS("http://www.w3.org/1999/xhtml", "div"));
    node.style.cssText = `all:initial;position:fixed;${style}`;
    // As a popover it lies over modal dialogs too.
    node.popover = "manual";
    node.showPopover();
    return node;
  }

  return {
    // A file field that is on no page, to try whether the browser can read a file.
    spareField() {
      this.spare = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
      this.spare.type = "file";
      return this.spare;
    },
    spareBytes() {
      return this.spare.files[0]?.arrayBuffer().then((bytes) => bytes.byteLength, () => null);
    },
    reveal(node, block) {
      node.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });
    },
    selectAll(node) {
      node.focus({ preventScroll: true });
      if (node.select) node.select();
      else if (node.isContentEditable) node.ownerDocument.getSelection().selectAllChildren(node);
    },
    level: (node) => Number(node.ariaValueNow),
    // Sets a field that has a picker in place of a caret. Says whether it takes the value.
    set(node, text) {
      const trial = node.cloneNode();
      trial.value = text;
      if (node.type === "color" ? !/^#[0-9a-f]{6}$/i.test(text) : text && !trial.value) return false;
      node.focus({ preventScroll: true });
      node.value = text;
      announce(node);
      return true;
    },
    choose(node, label) {
      const option = [...node.options].find((option) => tidy(option.label) === label && !option.matches(":disabled"));
      if (!option) return false;
      node.focus({ preventScroll: true });
      option.selected = !(node.multiple && option.selected);
      announce(node);
      return true;
    },
    clear(node) {
      if (node.isContentEditable) node.innerText = "";
      else if (["checkbox", "radio"].includes(node.type)) node.checked = false;
      else if (node.matches("input, textarea")) node.value = "";
    },
    // Scrolls the innermost pane round a node that can still move, or else its document.
    scrollRound(start, right, down) {
      for (let node = start instanceof Element ? start : null; node; node = outer(node)) {
        if (scrolls(node, right, down) && moves(node, right, down)) return true;
      }
      return Boolean(document.scrollingElement) && moves(document.scrollingElement, right, down);
    },
    // The same for the document, or its largest pane if the document has nothing to scroll.
    scrollPage(right, down) {
      const page = document.scrollingElement ?? document.documentElement;
      if (down ? page.scrollHeight > page.clientHeight : page.scrollWidth > page.clientWidth) return moves(page, right, down);
      const size = (node) => node.clientWidth * node.clientHeight;
      const panes = [...document.querySelectorAll("*")].filter((node) => size(node) && scrolls(node, right, down));
      return panes.sort((a, b) => size(b) - size(a)).slice(0, 1).some((pane) => moves(pane, right, down));
    },
    clearStorage() {
      try {
        localStorage.clear();
        sessionStorage.clear();
      } catch { /* A page with no origin has no storage. */ }
    },
    // Rings an area and dims the rest.
    spotlight([x, y, width, height]) {
      this.drawn = layer(`left:${x - 5}px;top:${y - 5}px;width:${width + 10}px;height:${height + 10}px;border-radius:6px;box-shadow:0 0 0 7px #e61fa8,0 0 0 4000px #0002`);
    },
    mark(controls) {
      this.drawn = layer("");
      for (const [name, [x, y, width, height]] of controls) {
        const mark = this.drawn.appendChild(document.createElement("div"));
        mark.style.cssText = `all:initial;position:fixed;left:${x}px;top:${y}px;width:${width}px;height:${height}px;outline:2px solid #e11d48`;
        const label = mark.appendChild(document.createElement("b"));
        label.style.cssText = "all:initial;position:absolute;left:-2px;top:-14px;padding:0 3px;background:#e11d48;color:#fff;font:bold 11px/13px sans-serif";
        label.textContent = name;
      }
    },
    erase() {
      this.drawn?.remove();
    },
  };
})()
