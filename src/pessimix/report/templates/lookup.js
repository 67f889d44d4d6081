// Finds any cue of an audit, and builds the card of one that has none on the page. report/lookup.py packs the data.
for (const root of document.querySelectorAll(".findings")) {
  const PAGE = 50, UNEDITED = "unedited";
  const data = JSON.parse(root.querySelector("script").textContent), {shared} = data;
  const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\p{Default_Ignorable_Code_Point}\u0307]/gu, "")
    .replace(/[’ʼ‘`´]/g, "'").replace(/(?<=\p{L})[-‐_](?=\p{L})|\s+\+\s+|\s+/gu, " ").trim();
  const cues = data.cues.map(([number, kind, own, twins, ...card]) => {
    const [verdict, list, unedited] = shared[kind];
    return {number, verdict, list, unedited, own: own.map(plain), twins: twins.map(plain), card};
  });

  const make = (tag, attributes, ...children) => {
    const part = Object.assign(document.createElement(tag), attributes);
    part.append(...children);
    return part;
  };
  // A name in Arabic or Hebrew would change places with the figures around it.
  const isolated = (text) => text.split(/(?<=“)([^”]+)(?=”)/).map((part, at) => at % 2 ? make("bdi", {}, part) : part);
  const excerpt = ([caption, ...texts]) => make("div", {className: "excerpt"},
    make("p", {className: "muted"}, ...isolated(shared[caption])),
    ...texts.map(([text, ...marks], column) => {
      const letters = [...shared[text]], piece = (start, at) => letters.slice(start, marks[at]).join("");
      const name = texts.length > 1 ? [make("bdi", {className: "muted"}, `${data.columns[column]}:`), " "] : [];
      const pieces = [0, ...marks].map((start, at) => at % 2 ? make("mark", {}, piece(start, at)) : piece(start, at));
      return make("p", {dir: "auto"}, ...name, ...pieces);
    }));
  const built = ({verdict, list, card: [name, label, [form, ...figures], rows]}) => {
    const sentence = shared[form].map((part, at) => part + (figures[at] ?? "")).join("").replaceAll("\x01", () => name);
    return make("details", {className: "card finding"},
      make("summary", {}, ...isolated(name), " → ", make("bdi", {}, shared[label]), " ",
        make("span", {className: `badge ${data.tones[verdict] ?? ""}`}, verdict),
        ...list ? [" ", make("small", {className: "its-list"}, ...isolated(`in your list “${list}”`))] : []),
      make("p", {}, ...isolated(sentence)), ...rows.map(excerpt));
  };
  const cardOf = (cue, open) => {
    const card = cue.card.length ? built(cue) : document.getElementById(`${root.dataset.anchor}-${cue.number}`).cloneNode(true);
    for (const part of [card, ...card.querySelectorAll("[id]")]) part.removeAttribute("id");
    for (const box of card.querySelectorAll(".tick input")) box.className = "copy";
    return Object.assign(card, {open});
  };

  root.addEventListener("click", ({target}) => {
    const button = target.closest("button.word");
    if (!button) return;
    const line = button.parentElement;
    if (line.nextElementSibling?.matches(".opened")) line.nextElementSibling.remove();
    line.after(cardOf(cues.find((cue) => cue.number == button.value), true));
    line.nextElementSibling.classList.add("opened");
  });
  root.addEventListener("change", ({target}) => {
    const same = [...root.querySelectorAll(".tick input")].filter((box) => box.value === target.value);
    if (target.matches(".copy")) same.find((box) => !box.matches(".copy")).click();
    else for (const box of same) box.checked = target.checked;
  });

  const [search, filter] = root.querySelectorAll(".controls > *");
  if (!search) continue;
  const status = root.querySelector("[role=status]"), results = root.querySelector(".results");
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count == 1 ? "" : "s"}`;
  // As it was typed, then without its quotes, and then without what clings to a word.
  const forms = (typed) => {
    const unquoted = plain(typed.replace(/^["“”„«»'‘’`]+(.+?)["“”«»'‘’`]+$|["“”„«»]/g, "$1"));
    return [plain(typed), unquoted, unquoted.replace(/^[#@]|'s$|[.,!?]+$/g, "")].filter(Boolean);
  };
  const WAYS = [
    ...[0, 1, 2].flatMap((at) => ["own", "twins"].map((key) => (cue, wanted) => cue[key].includes(wanted[at]))),
    (cue, wanted) => cue.own.some((own) => ` ${own} `.includes(` ${wanted.at(-1)} `)),
    (cue, wanted) => cue.own.some((own) => own.includes(wanted.at(-1))),
    (cue, wanted) => cue.own.some((own) => ` ${wanted.at(-1)} `.includes(` ${own} `)),
  ], EXACT_WAYS = 6;
  const show = (found, isExact, from = 0) => {
    results.append(...found.slice(from, from + PAGE).map((cue, at) => cardOf(cue, isExact && from + at == 0)));
    const left = found.length - from - PAGE, onclick = ({target}) => (target.remove(), show(found, false, from + PAGE));
    if (left > 0) results.append(make("button", {type: "button", onclick}, `Show more: ${left.toLocaleString("en")} left`));
  };
  const update = () => {
    const typed = search.value.trim(), wanted = forms(typed), verdict = filter.value, said = [];
    const passes = (cue) => !verdict || (verdict == UNEDITED ? cue.unedited : cue.verdict == verdict);
    const ways = new Map(cues.map((cue) => [cue, wanted.length ? WAYS.findIndex((way) => way(cue, wanted)) : cue.list ? -1 : 0]));
    const matches = cues.filter((cue) => ways.get(cue) >= 0).sort((one, other) => ways.get(one) - ways.get(other));
    const found = matches.filter(passes), best = ways.get(matches[0]), isExact = (cue) => wanted.length > 0 && ways.get(cue) < EXACT_WAYS;
    if (wanted.length) {
      if (!isExact(matches[0])) said.push(`“${wanted[1] ?? wanted[0]}” was not tested. ${status.dataset.untested}`);
      else if (best % 2) said.push(`“${wanted[best >> 1]}” is counted under “${matches[0].own[0]}”, which says the same.`);
      if (found.length) said.push(`${counted(found.length, "cue")} found.`);
      if (found.length < matches.length) said.push(`The filter hides ${counted(matches.length - found.length, "cue")}.`);
    } else if (verdict) said.push(`${counted(found.length, "cue")}. ${filter.selectedOptions[0].dataset.meaning}`);
    status.replaceChildren(...isolated(said.join(" ")));
    root.querySelector(".listed").classList.toggle("filtered", said.length > 0);
    results.replaceChildren();
    if (said.length) show(found, isExact(found[0]));
  };
  search.addEventListener("input", () => {
    filter.value = "";  // a word is looked for among all the verdicts
    update();
  });
  filter.addEventListener("input", update);
}
