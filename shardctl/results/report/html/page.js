"use strict";
// The filter. However many tests match, it draws one page of rows, and one mark for each step of a lane.

const PAGE = 100;
const COLOURS = {
  passed: "good", xpassed: "good", failed: "bad", timeout: "bad", died: "bad", flaky: "flaky",
};
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const lanes = [...document.querySelectorAll(".lane")];
const tests = allTests();
let matches = tests;

/** Those with no result come first, and then the slowest. */
function allTests() {
  const all = [];
  for (const [shard, ids] of Object.entries(data.missing)) {
    for (const id of ids) all.push({id, text: id.toLowerCase(), shard, outcome: "missing", length: Infinity});
  }
  data.lanes.forEach((lane, laneNumber) => {
    lane.ids.forEach((id, number) => {
      const link = lane.links[number];
      all.push({
        id,
        text: id.toLowerCase(),
        shard: lane.shard,
        outcome: link?.is_flaky ? "flaky" : data.outcomes[lane.outcomes[number]],
        length: lane.lengths[number],
        start: lane.starts[number],
        lane: laneNumber,
        anchor: link?.anchor,
      });
    });
  });
  return all.sort((one, other) => other.length - one.length || 0);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showSpan(milliseconds) {
  if (milliseconds === Infinity) return "-";
  if (milliseconds < 1000) return `${milliseconds}ms`;
  if (milliseconds < 59950) return `${(milliseconds / 1000).toFixed(1)}s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

function rowOf(test) {
  const outcome = test.anchor ? element("a", {href: `#${test.anchor}`}, test.outcome) : test.outcome;
  return element(
    "tr", {},
    element("td", {}, element("code", {}, test.id)),
    element("td", {}, outcome),
    element("td", {}, test.shard),
    element("td", {className: "figure"}, showSpan(test.length)),
  );
}

function showMoreRows() {
  const rows = byId("rows");
  rows.append(...matches.slice(rows.children.length, rows.children.length + PAGE).map(rowOf));
  byId("more").hidden = rows.children.length >= matches.length;
}

/** Of the tests that start in one step, the longest is marked, unless another has failed. */
function markInTimeline(marked) {
  for (const mark of document.querySelectorAll(".lane b")) mark.remove();
  const byStep = new Map();
  for (const test of marked) {
    if (test.lane === undefined) continue;
    const step = test.lane * (data.steps + 1) + Math.floor(data.steps * test.start / data.milliseconds);
    if (!byStep.has(step) || (test.anchor && !byStep.get(step).anchor)) byStep.set(step, test);
  }
  for (const test of byStep.values()) {
    const mark = element("b", {className: COLOURS[test.outcome] ?? "other"});
    mark.style.left = `${100 * test.start / data.milliseconds}%`;
    mark.style.width = `${100 * test.length / data.milliseconds}%`;
    lanes[test.lane].append(mark);
  }
}

/** A cause stays if any of its tests match, even one that the page does not spell out. */
function narrowFailures(isFiltered) {
  const anchors = new Set(matches.map(test => test.anchor));
  for (const entry of document.querySelectorAll(".entry")) entry.hidden = isFiltered && !anchors.has(entry.id);
  for (const cause of document.querySelectorAll(".cause")) {
    cause.hidden = isFiltered && !anchors.has(cause.id) && !cause.querySelector(".entry:not([hidden])");
  }
  for (const section of document.querySelectorAll("#failures, #flaky")) {
    section.hidden = !anchors.has(section.id) && !section.querySelector(".cause:not([hidden])");
  }
}

function applyFilter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcome = byId("outcome").value;
  const isFiltered = words.length > 0 || outcome !== "";
  matches = tests.filter(
    test => (!outcome || test.outcome === outcome) && words.every(word => test.text.includes(word)),
  );
  const total = `${tests.length.toLocaleString("en")} ${tests.length === 1 ? "result" : "results"}`;
  const found = isFiltered ? `${matches.length.toLocaleString("en")} of ${total}` : total;
  byId("found").textContent = `${found}, the slowest first`;
  byId("tests").open = isFiltered;
  byId("rows").replaceChildren();
  showMoreRows();
  byId("timeline").classList.toggle("filtered", isFiltered);
  markInTimeline(isFiltered ? matches : []);
  narrowFailures(isFiltered);
}

/** A link's target may be hidden by the filter, or folded away, which not every browser undoes by itself. */
function reveal(anchor) {
  for (let part = byId(anchor); part; part = part.parentElement) {
    part.hidden = false;
    if (part.tagName === "DETAILS") part.open = true;
  }
}

for (const outcome of [...new Set(tests.map(test => test.outcome))].sort()) {
  byId("outcome").append(element("option", {}, outcome));
}
byId("controls").hidden = byId("tests").hidden = false;
byId("controls").addEventListener("input", applyFilter);
byId("more").addEventListener("click", showMoreRows);
document.addEventListener("click", event => {
  const link = event.target.closest("a");
  if (link) reveal(link.hash.slice(1));
});
applyFilter();
if (location.hash) reveal(location.hash.slice(1));
