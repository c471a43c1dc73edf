// Builds elements. Strings always become text nodes, so nothing that a user has named can turn into markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

/** An attribute whose value is a function listens to the event of that name. Absent children are left out. */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) => svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));

/** Leaves equal text alone, so that a selection survives and a screen reader does not repeat itself. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows the text, or hides the node when there is none. */
export function setNotice(node, text) {
  setText(node, text ?? "");
  node.hidden = !text;
}

/**
 * Keeps one view in `parent` for each item. A view is `{node, update(item), dispose?()}`, and stays in place for as long
 * as its key does, so that updates take no focus away.
 */
export function keyedList(parent, keyOf, create) {
  const views = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, view] of views) {
      if (wanted.has(key)) continue;
      view.dispose?.();
      view.node.remove();
      views.delete(key);
    }
    let next = parent.firstChild;
    for (const [key, item] of wanted) {
      if (!views.has(key)) views.set(key, create(item));
      const view = views.get(key);
      if (view.node === next) next = next.nextSibling;
      else parent.insertBefore(view.node, next);
      view.update?.(item);
    }
  };
}

/** Runs `action` with the button off, and shows a failure in `notice`. Resolves to whether it succeeded. */
export async function attempt(button, notice, action) {
  setNotice(notice, "");
  button.disabled = true;
  try {
    await action();
    return true;
  } catch (error) {
    setNotice(notice, error.message);
    return false;
  } finally {
    button.disabled = false;
  }
}

/** Opens it without the last time's failure. Its buttons with `data-close` close it. */
export function openDialog(dialog) {
  for (const notice of dialog.querySelectorAll(".notice")) setNotice(notice, "");
  for (const button of dialog.querySelectorAll("[data-close]")) button.onclick = () => dialog.close();
  dialog.showModal();
}

/** Has the page refreshed at once. */
export const announceChange = () => document.dispatchEvent(new Event("stale"));
export const onChange = (listener) => document.addEventListener("stale", listener);
