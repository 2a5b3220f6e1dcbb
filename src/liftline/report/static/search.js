// Narrows each searchable list to the items that match every word and every filter.
const folded = (text) => text.normalize("NFKC").toLowerCase().replaceAll("_", " ");

function matches(item, { words, ...filters }) {
  const facets = JSON.parse(item.dataset.facets ?? "{}");
  const text = folded(`${item.textContent} ${facets.hypothesis ?? ""}`);
  return (
    folded(words).split(/\s+/).every((word) => text.includes(word)) &&
    Object.entries(filters).every(([name, value]) => !value || facets[name].includes(value))
  );
}

function narrow(form) {
  const list = form.parentElement;
  const wanted = Object.fromEntries(new FormData(form));
  for (const item of list.querySelectorAll(".card, tbody tr")) item.hidden = !matches(item, wanted);
  for (const group of list.querySelectorAll(".group")) {
    const found = group.querySelectorAll(".card:not([hidden])").length;
    group.querySelector(".count").textContent = found;
    group.hidden = !found;
    group.open ||= Object.values(wanted).some(Boolean);
  }
  list.querySelector(".nothing").hidden = !!list.querySelector(":is(.card, tbody tr):not([hidden])");
}

for (const form of document.querySelectorAll(".filters")) {
  form.addEventListener("input", () => narrow(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  // Going back to a page restores the form, but not what it hid.
  addEventListener("pageshow", () => narrow(form));
}
