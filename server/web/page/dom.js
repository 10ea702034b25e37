// Every element is made here. A string among the children becomes a text node,
// so nothing that a client wrote is ever read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, classes, ...children) =>
  fill(document.createElement(tag), classes ? { class: classes } : {}, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// show gives parent these children. It leaves alone what has not changed, so
// that a name stays selected while the lease beside it counts down.
export function show(parent, ...children) {
  patch(parent, html("div", "", ...children));
}

function patch(parent, wanted) {
  const fresh = [...wanted.childNodes];
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
  fresh.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, child);
    else old.replaceWith(child);
  });
}
