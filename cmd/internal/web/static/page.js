// Every page works without this script. It adds answers as you type, and follows changes made elsewhere.
"use strict";

const parse = text => new DOMParser().parseFromString(text, "text/html");

// latest runs one request at a time for a place on the page, and drops the answers that a newer one overtakes.
const running = new Map();
async function latest(place, url, options) {
  running.get(place)?.abort();
  const controller = new AbortController();
  running.set(place, controller);
  try {
    const response = await fetch(url, {...options, signal: controller.signal});
    return response.ok ? parse(await response.text()) : null;
  } catch {
    return null;
  }
}

// swap puts in a part of a newer page, and keeps the focus and the detail pane's scroll position.
function swap(id, page) {
  const [old, fresh] = [document.getElementById(id), page?.getElementById(id)];
  if (!fresh) return false;
  const [focused, scrolled] = [document.activeElement.id, old.querySelector(".detail")?.scrollTop];
  old.replaceWith(fresh);
  document.querySelector(".detail")?.scrollTo(0, scrolled);
  document.getElementById(focused)?.focus({preventScroll: true});
  Object.assign(document.body.dataset, page.body.dataset);
  return true;
}

async function send(form) {
  const fields = new URLSearchParams(new FormData(form));
  const address = form.getAttribute("action");
  if ("live" in form.dataset) {
    const page = await latest("results", `${address}?${fields}`);
    if (!page) return;
    history.replaceState(null, "", `${address}?${fields}`);
    if (swap("results", page)) document.querySelector(".tabs").replaceWith(page.querySelector(".tabs"));
    else swap("content", page);
    return;
  }
  const place = document.getElementById(form.dataset.part);
  if ((fields.get("text") ?? fields.get("q"))?.trim() === "") {
    running.get(place)?.abort();
    return place.replaceChildren();
  }
  const headers = {"X-Part": "1"};
  place.ariaBusy = "true";
  const part = await (form.method === "post" ? latest(place, address, {method: "POST", body: fields, headers}) : latest(place, `${address}?${fields}`, {headers}));
  place.ariaBusy = "false";
  if (part) place.replaceChildren(...part.body.childNodes);
}

const isLive = form => form && ("live" in form.dataset || "part" in form.dataset);
let typing;
document.addEventListener("input", ({target: {form}}) => {
  if (isLive(form)) {
    clearTimeout(typing);
    typing = setTimeout(send, 250, form);
  } else if (form) {
    form.dataset.dirty = "";
    form.querySelector("[data-picked]")?.replaceChildren(form.querySelectorAll("[name=pick]:checked").length);
  }
});

// An action loads a new page. This brings back the place and the focus that the user had.
function remember(id) {
  sessionStorage.place = JSON.stringify({id, y: scrollY, page: location.pathname, pane: document.querySelector(".detail")?.scrollTop});
}
document.addEventListener("submit", event => {
  if (isLive(event.target)) {
    event.preventDefault();
    clearTimeout(typing);
    send(event.target);
  } else {
    document.body.ariaBusy = "true";
    remember(event.submitter?.id);
  }
});
document.addEventListener("click", ({target}) => {
  const link = target.closest("a.words");
  if (link) remember(link.id);
});
addEventListener("pageshow", () => {
  document.body.ariaBusy = "false";
  const place = JSON.parse(sessionStorage.place ?? "null");
  sessionStorage.removeItem("place");
  if (place?.page !== location.pathname) return;
  scrollTo(0, place.y);
  if (!place.id?.startsWith("open-")) document.querySelector(".detail")?.scrollTo(0, place.pane);
  document.getElementById(place.id)?.focus({preventScroll: true});
});

setInterval(async () => {
  const {page, pulse} = document.body.dataset;
  const busy = document.body.ariaBusy === "true" || document.querySelector("[data-dirty]");
  if (document.hidden || busy || !["list", "history", "fault"].includes(page)) return;
  const now = await latest("pulse", "pulse");
  if (!now || now.body.textContent === pulse) return;
  const fresh = await latest("content", location.href);
  if (swap("content", fresh) && fresh.querySelector(".notice")) {
    document.querySelector(".notice")?.remove();
    document.getElementById("content").before(fresh.querySelector(".notice"));
  }
}, 1000);
