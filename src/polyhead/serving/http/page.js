// Users' words and models' labels enter the page only as text nodes.
const [form, picker, fields, error, result] = ["form", "#model", "#fields", "#error", "#result"].map((selector) =>
  document.querySelector(selector),
);
const HUES = { positive: 130, covered: 130, negative: 0, missed: 0, neutral: 210 };
const models = await (await fetch("models")).json();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The text with its marks, which may nest. Offsets count code points. */
function highlighted(text, marks) {
  const points = Array.from(text);
  const open = [{ node: element("p", { className: "text" }), end: points.length }];
  let done = 0;
  const writeUpTo = (end) => {
    open.at(-1).node.append(points.slice(done, end).join(""));
    done = end;
  };
  const closeUpTo = (place) => {
    for (; open.length > 1 && open.at(-1).end <= place; open.pop()) writeUpTo(open.at(-1).end);
    writeUpTo(place);
  };
  for (const { start, end, note, hue } of marks.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    closeUpTo(start);
    const node = element("mark", {});
    node.dataset.note = note;
    node.style.setProperty("--hue", hue);
    open.at(-1).node.append(node);
    open.push({ node, end: Math.min(end, open.at(-1).end) });
  }
  closeUpTo(points.length);
  return open[0].node;
}

function* views(prediction, input) {
  const verdict = (words) => element("p", { className: "verdict" }, words);
  const hueOf = (label) => HUES[label.toLowerCase()] ?? 45;
  if (prediction.empty) return yield verdict("There is no text.");
  if (prediction.probabilities) {
    const ranked = Object.entries(prediction.probabilities).sort((a, b) => b[1] - a[1]);
    const row = ([label, value]) =>
      element("tr", {}, ...[label, element("meter", { value }), `${(100 * value).toFixed(1)}%`].map((cell) => element("td", {}, cell)));
    yield* [verdict(prediction.label), element("table", {}, ...ranked.slice(0, 10).map(row))];
  }
  if ("score" in prediction) {
    yield verdict(prediction.score.toFixed(2) + ("max_score" in prediction ? ` out of ${prediction.max_score}` : ""));
  }
  if (prediction.covered) {
    const parts = ["covered", "missed"].flatMap((note) => prediction[note].map((part) => ({ ...part, note, hue: hueOf(note) })));
    yield highlighted(input.reference, parts);
  }
  if (prediction.spans) {
    const note = (span) => span.label + (span.refers_to ? ` → ${span.refers_to.text}` : "");
    yield highlighted(input.text, prediction.spans.map((span) => ({ ...span, note: note(span), hue: hueOf(span.label) })));
  }
  if (prediction.clusters) {
    const marks = (chain, index) => chain.map(([start, end]) => ({ start, end, note: index + 1, hue: 210 + 137 * index }));
    yield highlighted(input.text, prediction.clusters.flatMap(marks));
  }
}

function showFields() {
  const typed = new FormData(form);
  const box = (name) =>
    name.endsWith("_score")
      ? element("input", { name, inputMode: "decimal", placeholder: "optional" })
      : element("textarea", { name, rows: ["text", "answer"].includes(name) ? 4 : 2, value: typed.get(name) ?? "" });
  fields.replaceChildren(...models[picker.value].fields.map((name) => element("label", {}, name.replace("_", " "), box(name))));
  result.replaceChildren();
}

async function predict() {
  const input = Object.fromEntries([...fields.querySelectorAll("[name]")].map((box) => [box.name, box.value]));
  const heads = Object.keys(models[picker.value].heads);
  const response = await fetch(`models/${encodeURIComponent(picker.value)}/predict`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(input),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  const byHead = heads.length > 1 ? answer.prediction : { [heads[0]]: answer.prediction };
  result.replaceChildren(
    ...Object.entries(byHead).flatMap(([head, prediction]) => [element("h2", {}, head), ...views(prediction, input)]),
    element("details", {}, element("summary", {}, "JSON"), element("pre", {}, JSON.stringify(answer.prediction, null, 2))),
  );
}

picker.append(...Object.keys(models).map((name) => new Option(name, name)));
picker.onchange = showFields;
form.onsubmit = (event) => {
  event.preventDefault();
  error.textContent = "";
  result.replaceChildren();
  predict().catch((cause) => (error.textContent = cause.message));
};
showFields();
