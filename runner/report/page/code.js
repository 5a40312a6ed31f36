// Two trials' PTX or SASS beside the source. A source line and its instructions light up together.

const listingNames = new Map(Object.entries(data("listings")));
const changes = data("changes");
const FORMS = ["SASS", "PTX"];
const UNMARKED =
  "Of so many trials, only the baseline and the best have marks; `jitscope diff` compares any two.";

function widths(counts) {
  const used = Object.entries(counts ?? {}).filter(([, n]) => n);
  return counts && (used.map(([bits, n]) => `${n} × ${bits.slice(1)}-bit`).join(", ") || "0");
}
const occupancyOf = ({ share, limit }) =>
  `${short(Number((share * 100).toFixed(1)))}%, limited by ${limit}`;
const CODE_FACTS = [
  ["architecture", (code) => code.arch && code.arch + (code.from_driver ? ", by the driver" : "")],
  ["instructions", (code) => code.instructions],
  ["registers", (code) => code.registers],
  ["spilled bytes", (code) => code.spill_bytes],
  ["occupancy", (code) => code.occupancy && occupancyOf(code.occupancy)],
  ["global loads", (code) => widths(code.mix?.loads)],
  ["global stores", (code) => widths(code.mix?.stores)],
  ..."fp16 fp32 fp64 integer special tensor branches barriers local_loads local_stores"
    .split(" ")
    .map((kind) => [kind.replace("_", " "), (code) => code.mix?.[kind]]),
];

function codeFacts(results) {
  const rows = CODE_FACTS.map(([name, of]) => [
    name,
    ...results.map(({ code }) => String((code && of(code)) ?? "-")),
  ]).filter((row) => row.slice(1).some((text) => text !== "0" && text !== "-"));
  const titles = ["in the machine code", ...results.map((result) => result.variant)];
  const cell = (row, i) => ({ text: row[i], tone: row[1] === row[2] ? "quiet" : "plain" });
  const column = (title, i) => ({ title, numeric: i > 0, cells: rows.map((row) => cell(row, i)) });
  const table = { columns: titles.map(column) };
  return rows.length > 0 && plainTable({ role: "code figures", table });
}

// A trial's lines, each with a key that names its source line, and how many have each key.
function sideOf(result, form) {
  const id = listingNames.get(result.listing);
  const { files, note, forms } = id ? data(id) : { files: [] };
  const [code, used] = forms?.[form] ?? [[], []];
  const keyOf = (file, line) => (line > 0 && files[file] ? `${files[file]}:${line}` : null);
  const lines = code.map(([text, file, line]) => ({ text, key: keyOf(file, line) }));
  const counts = new Map(used.map(([file, line, count]) => [keyOf(file, line), count]));
  const absent = id
    ? (note ?? `There is no ${FORMS[form]} for this trial.`)
    : result.listing
      ? "Left out to keep this page small; jitscope diff shows it."
      : "This trial has no code to show.";
  return { name: result.variant, id, files, lines, counts, absent };
}

const countAt = (side, key) => side.counts.get(key) ?? 0;

function sourceLines(sides, changed) {
  const files = unique(sides.flatMap((side) => side.files));
  return files.map((file) => {
    const { path, text } = data(file);
    const lines = text
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map((line, i) => {
        const key = `${file}:${i + 1}`;
        const counts = sides.map((side) => countAt(side, key));
        const used = sum(counts) > 0;
        const gutter = `${String(i + 1).padStart(3)} ${(used ? counts.join("→") : "").padStart(7)}  `;
        const attributes = { "data-key": used && key, class: changed.has(key) && "differs" };
        return html("div", attributes, html("span", { class: "gutter" }, gutter), line);
      });
    return [files.length > 1 && html("div", { class: "file" }, path), lines];
  });
}

function reveal(pane) {
  const line = pane.querySelector(".lit");
  const astray =
    line &&
    (line.offsetTop < pane.scrollTop || line.offsetTop > pane.scrollTop + pane.clientHeight / 2);
  if (astray) pane.scrollTop = line.offsetTop - pane.clientHeight / 4;
}

function codePanes(sides, form) {
  const marks = sides.map((side, i) => changes[`${side.id} ${sides[1 - i].id}`]?.[form]);
  const changed = new Set(
    sides.flatMap((side, i) => [...side.counts.keys()].filter((_, k) => marks[i]?.[k] === "1")),
  );
  const unmarked = marks[0] == null && sides[0].id && sides[1].id && sides[0].id !== sides[1].id;
  const pane = (name, lines) =>
    html("div", { class: "pane", tabindex: 0, role: "group", "aria-label": name }, lines);
  const listing = (side) =>
    side.lines.map(({ text, key }) =>
      html("div", { "data-key": key, class: changed.has(key) && "differs" }, text),
    );
  const panes = [
    pane("source", sourceLines(sides, changed)),
    ...sides.map((side) => pane("instructions", listing(side))),
  ];
  const status = html("p", { id: "lit-line", class: "caption", "aria-live": "polite" });
  const keys = [...panes[0].querySelectorAll("[data-key]")].map((line) => line.dataset.key);
  let lit = null;
  const light = (key, still) => {
    if (!key || key === lit) return;
    lit = key;
    for (const each of panes) {
      for (const line of each.querySelectorAll(".lit")) line.classList.remove("lit");
      for (const line of each.querySelectorAll(`[data-key="${key}"]`)) line.classList.add("lit");
      if (each !== still) reveal(each);
    }
    const count = (side) => `${plural(countAt(side, key), "instruction")} in ${side.name}`;
    replace(status, `Line ${key.split(":")[1]}: ${sides.map(count).join(", ")}.`);
  };
  const pointAt = (event) =>
    light(event.target.closest("[data-key]")?.dataset.key, event.currentTarget);
  for (const each of panes) each.addEventListener("click", pointAt);
  panes[0].addEventListener("mousemove", pointAt);
  panes[0].addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    if (step) light(keys[keys.indexOf(lit) + step]);
  });
  const change = (key) =>
    Math.abs(countAt(sides[0], key) - countAt(sides[1], key)) + changed.has(key);
  requestAnimationFrame(() => lit || light([...keys].sort((a, b) => change(b) - change(a))[0]));
  const titled = (title, body) => html("div", {}, html("h3", {}, title), body);
  const shown = sides.map((side, i) =>
    titled(side.name, side.lines.length ? panes[i + 1] : caption(prose(side.absent))),
  );
  const all = html("div", { class: "panes" }, titled("source", panes[0]), shown);
  return [unmarked && caption(prose(UNMARKED)), status, all];
}

function compilerDetails({ compile, variant }) {
  if (!compile) return null;
  const command = [compile.compiler, ...compile.options].join(" ");
  const text = () => preformatted(command, compile.log && `\n\n${compile.log}`);
  return folded(`Compiler options and log of ${variant}`, text);
}

// A baseline, and the best trial whose code is not the same.
function firstPair(view, results) {
  const a = results.find((result) => result.is_baseline) ?? results[0];
  const others = view.ranked
    .map((trial) => trial.result)
    .filter((result) => result !== a && results.includes(result));
  const b =
    others.find((result) => result.code && result.code.hash !== a.code?.hash) ?? others[0] ?? a;
  return { first: results.indexOf(a), second: results.indexOf(b) };
}

function codeSection(view) {
  const results = view.trials
    .map((trial) => trial.result)
    .filter((result) => result.code || result.compile || result.listing);
  if (!results.length) return null;
  const state = { ...firstPair(view, results), form: 0 };
  const pair = () => [results[state.first], results[state.second]];
  if (!pair().some((result) => sideOf(result, 0).lines.length)) state.form = 1;
  const sides = () => pair().map((result) => sideOf(result, state.form));
  const body = html("div");
  const draw = () => {
    const panes = listingNames.size > 0 && codePanes(sides(), state.form);
    return replace(body, panes, codeFacts(pair()), unique(pair()).map(compilerDetails));
  };
  const names = results.map((result) => result.variant);
  return [
    listingNames.size > 0
      ? caption(
          "Point at a source line, or use the arrow keys in the source, to light up its instructions. ",
          "Beside each line is its number of instructions in the two trials; an orange edge marks lines whose instructions differ.",
        )
      : caption(
          prose(
            "These results hold no PTX or SASS. To see them here, use `jitscope run FILE --html PAGE`, " +
              "or add `--listings` when saving with `--json`.",
          ),
        ),
    controls(
      menu("Compare", names, state, "first", draw),
      menu("with", names, state, "second", draw),
      listingNames.size > 0 && menu("as", FORMS, state, "form", draw),
    ),
    draw(),
  ];
}
