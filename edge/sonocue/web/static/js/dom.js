// Small helpers for building and updating the page. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

// Writing the same words again would make a screen reader repeat them.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Wraps a function so that it runs only when its arguments differ from the last call's.
export function onChange(draw) {
  let last;
  return (...values) => {
    const key = JSON.stringify(values);
    if (key !== last) draw(...values);
    last = key;
  };
}

// A gloved finger bounces, and its second tap would land on whatever took the button's place.
export const singleTap = (act) => (event) => event.detail > 1 || act();
