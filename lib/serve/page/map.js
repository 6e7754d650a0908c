// The web map. Whatever comes from the data is set as text, never as HTML.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function fetchJson(path, query) {
  const response = await fetch(`${path}?${query}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const showFault = (error) => (byId("message").textContent = error.message);

const map = L.map("map", { maxZoom: 22, worldCopyJump: true });
const tiles = L.tileLayer("", { maxZoom: 22, updateWhenZooming: false });
const choice = { filter: "", hidden: new Set() };

function choiceQuery() {
  const query = new URLSearchParams();
  if (choice.filter) query.set("filter", choice.filter);
  if (choice.hidden.size > 0) query.set("hide", [...choice.hidden].sort((a, b) => a - b));
  return query;
}

// The URL ends in #zoom/latitude/longitude, and then &filter=...&hide=... if those are set.
function saveView() {
  const { lat, lng } = map.getCenter();
  const rest = choiceQuery().toString();
  history.replaceState(null, "", `#${map.getZoom()}/${lat.toFixed(6)}/${lng.toFixed(6)}${rest && "&"}${rest}`);
}

function redraw() {
  tiles.setUrl(`tiles/{z}/{x}/{y}{r}.png?${choiceQuery()}`).addTo(map);
  map.closePopup();
  saveView();
}

// A mistaken filter leaves the map as it is.
async function applyFilter(filter) {
  await fetchJson("tilejson.json", new URLSearchParams({ filter }));
  byId("message").textContent = "";
  choice.filter = filter;
}

function showLegend({ title, entries, ramp }) {
  const rows = entries.map(({ name, color }, number) => {
    const box = element("input", { type: "checkbox", checked: !choice.hidden.has(number) });
    box.addEventListener("change", () => {
      choice.hidden[box.checked ? "delete" : "add"](number);
      redraw();
    });
    const swatch = element("span", { className: "swatch", hidden: !color });
    swatch.style.background = color;
    return element("label", {}, box, swatch, name);
  });
  if (title) rows.unshift(element("h2", {}, title));
  if (ramp) {
    const bar = element("div", { className: "ramp" });
    bar.style.background = `linear-gradient(to right, ${ramp.colors})`;
    const ends = [ramp.low, ramp.high].map((label) => element("span", {}, label));
    rows.push(element("h2", {}, ramp.title), bar, element("div", { className: "ends" }, ...ends));
  }
  byId("legend").replaceChildren(...rows);
}

async function showFeatures({ latlng }) {
  const query = choiceQuery();
  const { lat, lng } = latlng.wrap();
  for (const [name, value] of Object.entries({ lon: lng, lat, zoom: map.getZoom() })) query.set(name, value);
  const { features } = await fetchJson("features.json", query);
  const parts = features.flatMap(({ layer, attributes }) => {
    const rows = attributes.map(([name, text = ""]) => element("tr", {}, element("th", {}, name), element("td", {}, text)));
    return [element("h2", {}, layer), element("table", {}, ...rows)];
  });
  if (parts.length > 0) {
    L.popup({ minWidth: 220, maxHeight: 320 }).setLatLng(latlng).setContent(element("div", {}, ...parts)).openOn(map);
  }
}

async function loadView({ bounds: [west, south, east, north], legend_entries: legend }) {
  const [place, ...rest] = location.hash.slice(1).split("&");
  const query = new URLSearchParams(rest.join("&"));
  const hidden = (query.get("hide") ?? "").split(",").filter(Boolean).map(Number);
  choice.hidden = new Set(hidden.filter((number) => number in legend.entries));
  byId("filter").value = query.get("filter") ?? "";
  await applyFilter(byId("filter").value).catch(showFault);
  const [zoom, lat, lng] = place.split("/").map(Number);
  if ([zoom, lat, lng].every(Number.isFinite)) {
    map.setView([lat, lng], zoom, { animate: false });
  } else {
    map.fitBounds([[south, west], [north, east]], { maxZoom: 18, paddingBottomRight: [byId("panel").offsetWidth, 0] });
  }
  showLegend(legend);
  redraw();
}

async function start() {
  const about = await fetchJson("tilejson.json", "");
  document.title = byId("name").textContent = about.name;
  document.body.classList.toggle("dark", about.legend_entries.dark);
  byId("map").style.background = about.legend_entries.background;
  tiles.options.maxNativeZoom = about.maxzoom;
  L.control.scale({ imperial: false }).addTo(map);
  map.on("moveend", saveView);
  map.on("click", (event) => showFeatures(event).catch(showFault));
  tiles.on("tileerror", () => showFault(new Error("Some tiles could not be drawn. Is the server still running?")));
  byId("filter-form").addEventListener("submit", (event) => {
    event.preventDefault();
    applyFilter(byId("filter").value.trim()).then(redraw, showFault);
  });
  addEventListener("hashchange", () => loadView(about));
  await loadView(about);
}

start().catch(showFault);
