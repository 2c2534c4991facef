// Dialogs, parts of a page that refresh themselves, and the review queue's keys.
const all = (selector) => [...document.querySelectorAll(selector)];
const REFRESH_MS = 2000;

document.addEventListener("click", ({ target }) => {
  const dialog = document.getElementById(target.dataset.opens);
  if (dialog && !dialog.open) dialog.showModal();
  if ("closes" in target.dataset) target.closest("dialog").close();
});
const refused = document.querySelector("dialog[data-refused]");
refused?.showModal();
const atFault = refused?.querySelector(`[name="${CSS.escape(refused.dataset.refused)}"]`);
atFault?.setAttribute("aria-invalid", true);
atFault?.focus();

for (const secret of navigator.clipboard ? all(".secret") : []) {
  const copy = Object.assign(document.createElement("button"), { textContent: "Copy" });
  copy.onclick = () => navigator.clipboard.writeText(secret.textContent).then(() => (copy.textContent = "Copied"));
  secret.after(copy);
}

// Forget the POST, or a reload would submit the form again and, say, create a second key.
history.replaceState(null, "", location.href);

// Block double submits: the second would be refused, and its error would hide the first's success.
let isSent = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isSent) return event.preventDefault();
  isSent = true;
  document.body.ariaBusy = true;
});
for (const eventName of ["pageshow", "keydown"]) {
  addEventListener(eventName, ({ key }) => {
    if (!key || key === "Escape") document.body.ariaBusy = isSent = false;
  });
}

// On a narrow screen a row is stacked, and each cell shows its column's heading.
function labelCells(root) {
  for (const cell of root.querySelectorAll("td")) {
    const heading = cell.closest("table").tHead.rows[0].cells[cell.cellIndex];
    if (!heading.firstElementChild) cell.dataset.label = heading.textContent;
  }
  return root;
}
labelCells(document);

async function refresh() {
  const part = document.querySelector("[data-live]");
  if (!part) return;
  const isInUse = () => isSent || document.hidden || part.matches(":focus-within") || !getSelection().isCollapsed;
  try {
    const response = isInUse() ? null : await fetch(location.href, { redirect: "manual" });
    if (response?.type === "opaqueredirect") return; // the sign-in has ended
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    const fresh = labelCells(page).getElementById(part.id);
    if (fresh && !isInUse() && !fresh.isEqualNode(part)) part.replaceWith(fresh);
  } catch {
    // The server may be restarting.
  }
  setTimeout(refresh, REFRESH_MS);
}
setTimeout(refresh, REFRESH_MS);

const reviews = all("[data-review]");
const boxes = all("[name=chosen]");
const current = () => reviews.indexOf(document.activeElement.closest("[data-review]"));

function focusReview(index) {
  const review = reviews[Math.max(0, Math.min(index, reviews.length - 1))];
  review?.focus({ preventScroll: true });
  review?.scrollIntoView({ block: "nearest" });
}

function showChosen() {
  const chosen = boxes.filter((box) => box.checked).length;
  for (const button of all("#bulk button")) button.disabled = !chosen;
  for (const box of all("[data-all]")) box.checked = chosen > 0 && chosen === boxes.length;
}

if (reviews.length) {
  showChosen();
  document.addEventListener("change", ({ target }) => {
    if ("all" in target.dataset) for (const box of boxes) box.checked = target.checked;
    showChosen();
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("dialog, select, textarea, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { j: 1, k: -1 }[event.key];
    const controls = [...(reviews[current()]?.querySelectorAll("[aria-keyshortcuts]") ?? [])];
    const control = controls.find((each) => each.ariaKeyShortcuts === event.key);
    if (step) focusReview(current() + step);
    else if (control && !event.repeat) control.click();
    if (step || control) event.preventDefault();
  });
  // After a decision, the statement that has moved up into its place is next.
  document.addEventListener("submit", ({ target }) => {
    const place = reviews.indexOf(target.closest("[data-review]"));
    if (place >= 0) sessionStorage.setItem("review", place);
  });
}
const place = sessionStorage.getItem("review");
sessionStorage.removeItem("review");
if (place !== null && !document.querySelector("dialog[open]")) focusReview(Number(place));
