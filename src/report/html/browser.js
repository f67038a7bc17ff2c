"use strict";
const byId = (id) => document.getElementById(id);
const packed = JSON.parse(byId("packed").textContent);
const series = packed.series.map((line, index) => ({ ...line, index }));
const names = new Intl.Collator(undefined, { numeric: true });
const orders = {
  size: (a, b) => a.index - b.index,
  error: (a, b) => (b.error ?? -1) - (a.error ?? -1),
  name: (a, b) => names.compare(a.name, b.name),
};
const LINES_AT_ONCE = 100;
let found = [];
let chosen = 0;

async function show(index) {
  chosen = index;
  for (const button of byId("list").children) {
    button.setAttribute("aria-pressed", Number(button.value) === index);
  }
  const bytes = Uint8Array.from(atob(packed.blocks[Math.floor(index / packed.block)]), (c) => c.charCodeAt(0));
  const views = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  if (chosen === index) {
    // The program escaped this markup as it drew it.
    byId("view").innerHTML = views[index % packed.block];
  }
}

function addLines() {
  const list = byId("list");
  for (const line of found.slice(list.children.length, list.children.length + LINES_AT_ONCE)) {
    const button = document.createElement("button");
    button.className = "line";
    button.value = line.index;
    button.setAttribute("aria-pressed", line.index === chosen);
    for (const text of [line.name, line.size, line.mase]) {
      button.appendChild(document.createElement("span")).textContent = text;
    }
    button.addEventListener("click", () => show(line.index));
    list.append(button);
  }
}

function find() {
  const words = byId("find").value.normalize("NFKC").toLowerCase().split(/\s+/);
  found = series.filter((line) => words.every((word) => line.name.normalize("NFKC").toLowerCase().includes(word)));
  found.sort(orders[byId("order").value]);
  byId("list").replaceChildren();
  byId("list").scrollTop = 0;
  addLines();
  if (found.length > 0 && found[0].index !== chosen) show(found[0].index);
}

byId("find").addEventListener("input", find);
byId("order").addEventListener("change", find);
byId("list").addEventListener("scroll", ({ target }) => {
  if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) addLines();
});
byId("picker").hidden = false;
find();
