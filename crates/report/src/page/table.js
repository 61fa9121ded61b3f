// The table of hits: its filters, order and pages, and the chosen row.

// The layout is that of data.rs.
function decode([isQuantitative, verdicts, statistics, causes, variantRows, hitRows, measures]) {
  const variants = variantRows.map(([id, chrom, pos, genotypes, gene, alone, isExposure]) => ({
    id,
    chrom,
    pos,
    genotypes,
    gene,
    alone,
    isExposure,
  }));
  const hits = hitRows.map(([numbers, verdict, cause, lead, concordant], number) => {
    const [[checked, interaction, association], counts, estimates, effects, values] = measures[number];
    const members = numbers.map((at) => variants[at]);
    const [name, noun, condition] = causes[cause] ?? [];
    return {
      ...{ number, members, verdict, lead, concordant, checked, interaction, association, effects, values },
      name: members.map(({ id }) => id).join(" × "),
      cause: cause === null ? null : { name, noun, condition },
      get cells() {
        return counts.map((counts, at) => ({ counts, estimate: estimates[at] }));
      },
    };
  });
  return { isQuantitative, verdicts, statistics, variants, hits };
}

const study = decode(JSON.parse(find("#data").textContent));

const collator = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  variants: (a, b) => collator.compare(a.name, b.name),
  verdict: (a, b) => a.verdict - b.verdict || a.number - b.number,
  interaction: (a, b) => b.interaction - a.interaction,
  association: (a, b) => b.association - a.association,
};
// By verdict.
const MEANINGS = [
  () => "Together, the members predict the trait beyond their separate effects.",
  ({ cause }) => `It passed the threshold, but is explained by ${cause?.noun ?? "something else"}.`,
  () => "The genotypes go with the trait, but their interaction does not pass the threshold.",
  () => "Neither test passes the threshold.",
  () => "Too few genotypes occur to test an interaction.",
];
const OPPOSITE = "Its pattern is the opposite of the one discovered, so it does not replicate.";
const COHORTS = ["here", "at discovery", "combined"];

const badge = ({ verdict }) =>
  element("span", { class: `badge ${study.verdicts[verdict][0]}` }, study.verdicts[verdict][1]);
const unbroken = (text) => element("span", { class: "id" }, text);
// A narrow screen wraps these between their parts.
const crossed = (parts) => parts.flatMap((part, at) => [at > 0 && " × ", unbroken(part)]);
const nameOf = ({ members }) => crossed(members.map(({ id }) => id));

function checkedWords({ checked, cause }) {
  if (checked === null) return cause?.condition ?? "";
  return `${cause ? `${cause.condition},` : "checked"} p\u00a0=\u00a0${pValue(checked)}`;
}
// A line may end at a space, but not at the hyphen of an ID or an exponent.
const wrapped = (text) => text.split(" ").flatMap((word, at) => [at > 0 && " ", unbroken(word)]);

function placeOf({ chrom, pos, gene, isExposure }) {
  if (isExposure) return "exposure";
  const place = chrom && (pos === null ? `chr${chrom.replace(/^chr/, "")}` : `${chrom}:${pos}`);
  return [gene, place].filter(Boolean).join(" ");
}

function drawRow(hit) {
  const places = hit.members.map(placeOf);
  const remark = (...words) => element("small", {}, ...words);
  return element(
    "tr",
    { "data-hit": hit.number },
    element(
      "td",
      {},
      element("div", {}, nameOf(hit)),
      places.some(Boolean) && remark(crossed(places.map((place) => place || "no position"))),
    ),
    element(
      "td",
      {},
      badge(hit),
      remark(wrapped(checkedWords(hit))),
      hit.lead !== null && remark("follows ", hit.lead === hit.number ? "a better hit" : nameOf(study.hits[hit.lead])),
      hit.concordant !== null && remark(hit.concordant ? "same direction as discovered" : "opposite direction"),
    ),
    element("td", {}, pValue(hit.interaction)),
    element("td", {}, pValue(hit.association)),
  );
}

function effectWords({ effects }) {
  const write = writer(effects, !study.isQuantitative);
  const told = effects.flatMap((effect, at) => {
    const cohort = effects[1] ? ` ${COHORTS[at]}` : "";
    return effect ? [`${write.number(effect[0])}${effect.length > 1 ? ` (${write.range(effect)})` : ""}${cohort}`] : [];
  });
  const name = study.isQuantitative ? "Effect" : "Odds ratio";
  return told.length ? `${name} of the product term: ${told.join("; ")}.` : "";
}

function describe(hit) {
  find("#cells h3").replaceChildren(element("span", {}, nameOf(hit)));
  const meaning = hit.concordant === false ? OPPOSITE : MEANINGS[hit.verdict](hit);
  const checked = checkedWords(hit);
  find("#chosen").replaceChildren(
    element("span", {}, element("b", {}, badge(hit)), checked !== "" && [": ", ...wrapped(checked)], ". ", meaning),
  );
  find("#picture").replaceChildren(...drawPanels(hit, study.isQuantitative));
  find("#effects").textContent = effectWords(hit);
  const facts = [
    ["Interaction, p", true, hit.interaction],
    ["Association, p", true, hit.association],
    ...hit.members.map(({ id, alone }) => [`${id} alone, p`, true, alone]),
    ...study.statistics.map((statistic, at) => [...statistic, hit.values[at]]),
  ];
  const drawFact = ([name, isLogarithm, value]) =>
    value === null ? [] : [element("dt", {}, name), element("dd", {}, isLogarithm ? pValue(value) : `${value}`)];
  find("#statistics").replaceChildren(...facts.flatMap(drawFact));
}

function filterWords({ text, verdict, leadsOnly }) {
  const parts = [
    text.trim() && `matching “${text.trim()}”`,
    verdict !== "" && `marked ${study.verdicts[verdict][1]}`,
    leadsOnly && "without followers",
  ];
  return parts
    .filter(Boolean)
    .map((part) => `, ${part}`)
    .join("");
}

function browse() {
  // A wide picture goes below the table, which then leaves it room on the screen.
  const pageRows = find(".browser.wide") ? 5 : 10;
  const body = find("#table tbody");
  // All that is on show follows from this, and each entry of the history has its own.
  let view = { text: "", verdict: "", leadsOnly: false, key: "verdict", direction: 1, page: 0, chosen: null };

  function filtered() {
    const isFound = hitTest(view.text, study.variants);
    const hasVerdict = (hit) => view.verdict === "" || hit.verdict === +view.verdict;
    const hits = study.hits.filter((hit) => hasVerdict(hit) && !(view.leadsOnly && hit.lead !== null) && isFound(hit));
    // A test that does not exist goes last in either direction.
    const absent = (hit) => hit[view.key] === null;
    return hits.sort((a, b) => absent(a) - absent(b) || view.direction * ORDERS[view.key](a, b));
  }

  function drawControls() {
    if (find("#search").value !== view.text) find("#search").value = view.text;
    find("#verdict").value = view.verdict;
    find("#leads").checked = view.leadsOnly;
    for (const heading of document.querySelectorAll("[data-sort]")) {
      if (heading.dataset.sort !== view.key) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
    }
  }

  function drawChoice() {
    const chosen = body.querySelector(`[data-hit="${view.chosen}"]`) ?? body.rows[0];
    for (const row of body.rows) build(row, { "aria-selected": row === chosen, tabindex: row === chosen ? 0 : -1 }, []);
    find("#cells").hidden = !chosen;
    if (chosen) describe(study.hits[chosen.dataset.hit]);
  }

  function draw() {
    const hits = filtered();
    const first = view.page * pageRows;
    const shown = hits.slice(first, first + pageRows);
    const range = hits.length
      ? `${whole(first + 1)}–${whole(first + shown.length)} of ${whole(hits.length)}`
      : "No hit";
    body.replaceChildren(...shown.map(drawRow));
    find("#range").textContent = range + filterWords(view);
    // A button that was disabled outright would drop the keyboard's focus.
    find("#previous").ariaDisabled = view.page === 0;
    find("#next").ariaDisabled = first + pageRows >= hits.length;
    drawControls();
    drawChoice();
  }

  function change(changes, redraw = draw) {
    view = { ...view, ...changes };
    redraw();
    history.replaceState(view, "");
  }

  const filter = (changes) => change({ ...changes, page: 0 });
  function choose(row) {
    change({ chosen: +row.dataset.hit }, drawChoice);
    row.focus({ preventScroll: true });
  }

  onPress("#table tbody tr", (row) => {
    choose(row);
    const isBelow = find("#cells").offsetTop > find("#table").offsetTop + find("#table").offsetHeight;
    if (isBelow) find("#cells").scrollIntoView({ block: "nearest" });
  });
  body.addEventListener("keydown", (event) => {
    const row = { ArrowDown: event.target.nextSibling, ArrowUp: event.target.previousSibling }[event.key];
    if (!row) return;
    event.preventDefault();
    choose(row);
    row.scrollIntoView({ block: "nearest" });
  });
  onPress("[data-sort]", ({ dataset: { sort } }) =>
    filter({ key: sort, direction: sort === view.key ? -view.direction : 1 }),
  );
  onPress("[data-search]", ({ dataset }) => {
    history.pushState(view, "");
    filter({ text: dataset.search, verdict: "", leadsOnly: false });
    find("#hits").scrollIntoView();
    body.rows[0]?.focus({ preventScroll: true });
  });
  for (const [button, step] of [
    ["#previous", -1],
    ["#next", 1],
  ]) {
    onPress(button, ({ ariaDisabled }) => ariaDisabled === "true" || change({ page: view.page + step }));
  }
  find("#search").addEventListener("input", ({ target }) => filter({ text: target.value }));
  find("#verdict").addEventListener("change", ({ target }) => filter({ verdict: target.value }));
  find("#leads").addEventListener("change", ({ target }) => filter({ leadsOnly: target.checked }));
  addEventListener("popstate", () => change(history.state));
  change(history.state);
}

if (study.hits.length) {
  browse();
  const findings = study.hits.filter(({ verdict, lead }) => verdict === 0 && lead === null);
  find("#printed tbody")?.append(...findings.map(drawRow));
}
