// Keeps the dashboard live by fetching it again, and replacing only the parts that changed.

const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
const trouble = document.getElementById("trouble");
const parts = (page) => page.querySelectorAll("main > [id]");
const shown = new Map([...parts(document)].map((part) => [part.id, part.outerHTML]));

function showTimes() {
  for (const time of document.querySelectorAll("time[data-seconds]:empty")) {
    const date = new Date(time.dataset.seconds * 1000);
    time.textContent = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

/** The reply, or null after saying what went wrong. */
async function request(address, method) {
  const reply = await fetch(address, { method, headers }).catch(() => null);
  trouble.hidden = Boolean(reply?.ok);
  if (reply?.ok) return reply;
  const refusal = await reply?.json().catch(() => null);
  trouble.textContent = refusal?.detail ?? "The server is not answering, so these figures are old.";
  return null;
}

async function refresh() {
  const reply = await request("/dashboard", "GET");
  if (!reply) return;
  const focused = document.activeElement;
  for (const part of parts(new DOMParser().parseFromString(await reply.text(), "text/html"))) {
    if (shown.get(part.id) !== part.outerHTML) {
      shown.set(part.id, part.outerHTML);
      document.getElementById(part.id).replaceWith(part);
    }
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  showTimes();
}

async function poll() {
  // Rows that move under the pointer would have the wrong session excluded.
  const aiming = document.querySelector("#sessions button:hover");
  if (!document.hidden && !aiming) await refresh().catch(() => null);
  setTimeout(poll, 2000);
}

document.addEventListener("click", async (event) => {
  const { post, confirm: warning } = event.target.dataset;
  if (post && (!warning || confirm(warning)) && (await request(post, "POST"))) await refresh();
});

showTimes();
setTimeout(poll, 2000);
