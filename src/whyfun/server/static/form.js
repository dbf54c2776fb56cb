// The forms work without this script. It adds a draft that survives a reload, and keeps the
// player on the page, answers and all, while the server cannot be reached or cannot save.

const form = document.querySelector("form");
const draftKey = `whyfun ${location.pathname}`;

/** A browser that forbids storage throws, and then there is simply no draft. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

const entries = () => new URLSearchParams(new FormData(form));

function restore(draft) {
  for (const field of form.querySelectorAll("input:not([type=hidden]), textarea")) {
    if (field.type === "radio" || field.type === "checkbox") {
      field.checked = draft.getAll(field.name).includes(field.value);
    } else {
      field.value = draft.get(field.name) ?? "";
    }
  }
}

async function send(event) {
  event.preventDefault();
  const button = form.querySelector("button");
  const problem = form.querySelector(".problem");
  button.disabled = true;
  problem.hidden = true;
  const reply = await fetch(form.getAttribute("action"), {
    method: "POST",
    body: entries(),
    signal: AbortSignal.timeout?.(20000),
  }).catch(() => null);
  if (reply?.ok && reply.redirected) {
    withStorage((storage) => storage.removeItem(draftKey));
    location.assign(reply.url);
  } else if (reply?.status === 422 || reply?.status === 404) {
    // The server's own page says what is wrong.
    HTMLFormElement.prototype.submit.call(form);
  } else {
    problem.textContent = "That could not be saved. Your answers are still here: please try again.";
    problem.hidden = false;
    button.disabled = false;
    button.focus();
  }
}

if (form) {
  const draft = withStorage((storage) => storage.getItem(draftKey));
  if (draft) restore(new URLSearchParams(draft));
  form.addEventListener("input", () => withStorage((storage) => storage.setItem(draftKey, entries())));
  form.addEventListener("submit", send);
  addEventListener("pageshow", () => (form.querySelector("button").disabled = false));
}
