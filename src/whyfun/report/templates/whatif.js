const data = JSON.parse(document.getElementById("what-if-data").textContent);
const model = new Model(data.model);
// Without its links the model gives latent values, from which each answer's share follows.
const unlinked = Object.entries(data.model.outcomes).map(([name, outcome]) => [
  name,
  { ...outcome, link: null, levels: undefined, worth: null },
]);
const latent = new Model({ ...data.model, outcomes: Object.fromEntries(unlinked) });
const row = new Map();
const find = (key, name) =>
  [...document.querySelectorAll(`[data-${key}]`)].find((node) => node.dataset[key] === name);
const percent = (share) => `${Math.round(100 * share)}%`;
const amount = (x) => (Math.abs(x) < 100 ? x.toPrecision(3) : Math.round(x).toLocaleString("en"));

function connect(control) {
  const input = find("feature", control.name);
  const { levels, low, high, integer } = data.model.features[control.name];
  const listed = input instanceof HTMLSelectElement;
  if (listed) {
    input.append(new Option("average", -1), ...control.labels.map((text, n) => new Option(text, n)));
  } else if (levels) {
    Object.assign(input, { min: 0, max: levels.length - 1 });
  } else {
    Object.assign(input, { min: low, max: high });
  }
  const stepped = levels || integer;
  const describe = (value) =>
    levels ? control.labels[levels.indexOf(value)] : value.toFixed(control.decimals);
  const set = (value) => {
    row.set(control.name, value);
    const middle = listed ? -1 : (Number(input.min) + Number(input.max)) / 2;
    input.step = stepped && value !== null ? 1 : "any";
    input.value = value === null ? middle : levels ? levels.indexOf(value) : value;
    input.classList.toggle("unset", value === null);
    if (!listed) input.nextElementSibling.value = value === null ? "average" : describe(value);
  };
  const read = () => {
    const place = stepped ? Math.round(input.value) : Number(input.value);
    set(levels ? (levels[place] ?? null) : place);
    show();
  };
  input.addEventListener("input", read);
  // A click on a thumb that rests at "average" moves nothing, and so sends no input.
  if (!listed) input.addEventListener("click", read);
  return set;
}

function shares(name, values) {
  const level = latent.predict(values, name);
  const above = [1, ...data.model.outcomes[name].link.cuts.map((cut) => sigmoid(level - cut)), 0];
  return above.slice(1).map((next, k) => above[k] - next);
}

function show() {
  const values = Object.fromEntries(row);
  const player = data.controls.filter((c) => c.personal).map((c) => [c.name, row.get(c.name)]);
  for (const { name, kind, counted, labels } of data.readouts) {
    const node = find("outcome", name);
    const [figure, detail] = [node.querySelector("output"), node.querySelector(".detail")];
    const predicted = (node.dataset.predicted = model.predict(values, name));
    if (kind === "wins") {
      const average = model.predict(Object.fromEntries(player), name);
      figure.value = percent(sigmoid(predicted - average));
      detail.textContent = `utility ${predicted.toFixed(2)}`;
    } else if (labels.length) {
      const each = shares(name, values);
      const total = each.reduce((sum, share, k) => sum + share * counted[k], 0);
      figure.value = kind === "share" ? percent(total) : amount(total);
      node.querySelectorAll(".stack i").forEach((part, k) => (part.style.flexGrow = each[k]));
      detail.textContent = each.map((share, k) => `${labels[k]}: ${percent(share)}`).join(" · ");
    } else {
      figure.value = amount(predicted);
    }
  }
}

const setters = data.controls.map(connect);
function preset(key) {
  data.controls.forEach((control, n) => setters[n](control[key]));
  show();
}
for (const button of document.querySelectorAll("[data-preset]")) {
  button.addEventListener("click", () => preset(button.dataset.preset));
}
preset("baseline");
