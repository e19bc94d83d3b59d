// Connects the controls to Bokeh's data sources. views.py explains stops and reach.
const explorer = (() => {
  const element = (name) => document.getElementById(`explorer-${name}`);
  const [panel, set, image, detector, threshold, box] =
    ["panel", "set", "image", "detector", "threshold", "box"].map(element);
  const model = (name) => Bokeh.documents.map((each) => each.get_model_by_name(name)).find(Boolean);
  const say = (name, text) => (element(name).textContent = text);
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const letter = (index) => String.fromCharCode(65 + (index % 26)) + "′".repeat(index / 26);
  const chosenKey = () => `${set.selectedIndex}-${image.selectedIndex}`;
  const sliders = () => sets[set.selectedIndex].sliders;
  const markers = { correct: "circle", false: "triangle", missed: "square" };
  let sets, shown, drawn = [], chosen = "", addressTimer;

  function offer(select, names) {
    select.replaceChildren(...names.map((name) => new Option(name)));
  }

  function fill(name, rows) {
    const source = model(name);
    source.data = Object.fromEntries(source.columns().map((key) => [key, rows.map((row) => row[key])]));
  }

  async function unpack({ shape, bytes }) {
    const packed = new Blob([Uint8Array.from(atob(bytes), (each) => each.charCodeAt(0))]);
    const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
    const pixels = new Uint8Array(await new Response(stream).arrayBuffer());
    return Bokeh.require("core/util/ndarray").ndarray(pixels, { dtype: "uint8", shape });
  }

  async function start(plots, testSets) {
    sets = testSets;
    await Promise.all(Object.entries(plots).map(([id, plot]) => Bokeh.embed.embed_item(plot, id)));
    offer(set, sets.map((each) => each.name));
    offer(detector, Object.keys(sets[0].sliders));
    set.onchange = () => (chooseSet(), chooseImage());
    image.onchange = () => chooseImage();
    detector.onchange = () => ((chosen = ""), chooseDetector(), draw());
    threshold.oninput = draw;
    box.onchange = () => ((chosen = box.value), draw());
    element("next").onclick = nextMistake;
    element("photo").onclick = chooseBoxAt;
    addEventListener("hashchange", () => location.hash.includes("=") && readAddress());
    readAddress();
  }

  function readAddress() {
    const view = new URLSearchParams(location.hash.slice(1));
    const restore = (select, value) =>
      (select.selectedIndex = Math.max([...select.options].findIndex((o) => o.value === value), 0));
    restore(set, `test set ${view.get("set")}`);
    restore(detector, view.get("detector"));
    chooseSet();
    restore(image, view.get("image"));
    const wanted = parseFloat(view.get("threshold"));
    const { stops, best } = sliders()[detector.value];
    const gaps = stops.map((stop) => Math.abs(stop.threshold - wanted));
    threshold.value = Number.isFinite(wanted) ? gaps.indexOf(Math.min(...gaps)) : best;
    chooseImage(view.get("box") ?? "");
  }

  function writeAddress() {
    const view = new URLSearchParams({
      set: set.value.split(" ").pop(),
      image: image.value,
      detector: detector.value,
      threshold: element("value").textContent,
      ...(chosen && { box: chosen }),
    });
    // Browsers limit how often the address may change, and a drag is faster than that.
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, "", `#${view}`), 200);
  }

  function chooseSet() {
    offer(image, [...Array(sets[set.selectedIndex].images).keys()]);
    chooseDetector();
  }

  function chooseDetector() {
    for (const [name, { curve }] of Object.entries(sliders())) {
      const [line_color, line_width] = name === detector.value ? ["#0072b2", 3] : ["#888888", 1.5];
      model(`curve-${name}`).data = curve;
      model(`line-${name}`).glyph.setv({ line_color, line_width });
    }
    const { stops, best } = sliders()[detector.value];
    threshold.max = stops.length - 1;
    threshold.value = best;
  }

  function chooseImage(boxName = "") {
    const key = chosenKey();
    [shown, chosen] = [undefined, boxName];
    panel.toggleAttribute("data-shown", false);
    panel.setAttribute("aria-busy", true);
    say("here", "Loading…");
    say("lit", "");
    const script = document.createElement("script");
    script.src = `${panel.dataset.address}/${key}.js`;
    script.onload = () => script.remove();
    script.onerror = () => {
      if (key !== chosenKey()) return;
      say("here", `Cannot load ${script.src}.`);
      panel.setAttribute("aria-busy", false);
    };
    document.head.append(script);
    draw();
  }

  async function receive(key, content) {
    content.photo = await unpack(content.photo);
    for (const view of Object.values(content.views)) view.map = await unpack(view.map);
    if (key !== chosenKey()) return; // the reader has moved on
    shown = content;
    draw();
    panel.toggleAttribute("data-shown", true);
    panel.setAttribute("aria-busy", false);
  }

  function mistakes() {
    const stop = threshold.valueAsNumber;
    const { flawless } = sliders()[detector.value];
    return [...flawless.keys()].filter((n) => stop < flawless[n][0] || stop >= flawless[n][1]);
  }

  function nextMistake() {
    image.selectedIndex = mistakes().find((number) => number > image.selectedIndex) ?? mistakes()[0];
    chooseImage();
  }

  function chooseBoxAt({ clientX, clientY }) {
    const { left, top, width, height } = element("photo").getBoundingClientRect();
    const along = ({ start, end }, share) => start + share * (end - start);
    const x = along(model("photo-x"), (clientX - left) / width);
    const y = along(model("photo-y"), 1 - (clientY - top) / height);
    const distance = (each) => Math.hypot(each.x - x, each.y - y);
    const under = drawn.filter(({ x0, y0, x1, y1 }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
    chosen = chosen ? "" : (under.sort((a, b) => distance(a) - distance(b))[0]?.name ?? "");
    draw();
  }

  function drawPicture(name, pixels, closeUp) {
    const [height, width] = shown.photo.shape;
    const { x0, y0, x1, y1 } = closeUp ?? { x0: 0, y0: 0, x1: width, y1: height };
    // The frames are 5 by 3, with a margin for boxes that overhang the image.
    const across = 1.04 * Math.max(x1 - x0, ((y1 - y0) * 5) / 3);
    const down = (across * 3) / 5;
    model(`${name}-x`).setv({ start: (x0 + x1 - across) / 2, end: (x0 + x1 + across) / 2 });
    model(`${name}-y`).setv({ start: (y0 + y1 + down) / 2, end: (y0 + y1 - down) / 2 });
    model(name).data = { image: [pixels], width: [width], height: [height] };
  }

  function boxesAt(stop, { boxes, scores, reasons, reach, matches, carReach }) {
    const described = ([x0, y0, x1, y1], kind, name, more) => ({
      x0, y0, x1, y1, x: (x0 + x1) / 2, y: (y0 + y1) / 2,
      kind, name, label: `${name} ${kind}`, labelX: Math.max(x0, 0), marker: markers[kind], ...more,
    });
    const kept = [...boxes.keys()].filter((n) => reach[n] > stop);
    const missed = [...shown.truth.keys()].filter((car) => !kept.some((n) => matches[n] === car));
    return [
      ...kept.map((n) =>
        described(boxes[n], matches[n] < 0 ? "false" : "correct", `${n + 1}`, { score: scores[n], reason: reasons[n] })),
      ...missed.map((car) =>
        described(shown.truth[car], "missed", `car ${car + 1}`, { lit: carReach[car] > stop })),
    ];
  }

  function draw() {
    const stop = threshold.valueAsNumber;
    const { stops } = sliders()[detector.value];
    const { threshold: value, recall, precision, f } = stops[stop];
    model("point").data = { x: [1 - precision], y: [recall] };
    say("value", value);
    threshold.setAttribute("aria-valuetext", value);
    say("overall", `In all of ${set.value}: recall ${percent(recall)}, ` +
      `precision ${percent(precision)}, F-measure ${percent(f)}.`);
    element("next").disabled = mistakes().length === 0;
    writeAddress();
    if (!shown) return;

    const view = shown.views[detector.value];
    drawn = boxesAt(stop, view);
    const counts = Object.keys(markers).map((kind) => {
      const found = drawn.filter((each) => each.kind === kind);
      fill(kind, found);
      return `${found.length} ${kind}`;
    });
    say("here", `In this image: ${counts.join(", ")}.`);
    const lit = drawn.filter((each) => each.lit).map((each) => each.name).join(", ");
    say("lit", lit && `Lit but missed, because a stronger neighbour suppresses its windows: ${lit}.`);
    fill("centres", drawn);
    model("colours").setv({ low: stop + 0.5, high: stops.length });
    drawPicture("photo", shown.photo, drawn.find((each) => each.name === chosen && each.reason));
    drawPicture("map", view.map);
    const options = drawn.map(({ label, name }) => new Option(label, name, false, name === chosen));
    box.replaceChildren(new Option("none", ""), ...options);
    explain(drawn.find((each) => each.name === chosen));
  }

  function explain(one) {
    const { parts = [], side, features = [] } = one?.reason ?? {};
    fill("chosen", one ? [one] : []);
    fill("parts", parts.map(([x, y], n) => ({ x, y, side, label: letter(n) })));
    fill("relations", features.filter(([a, b]) => a !== b).map(([a, b, , , yes]) => {
      const [[x0, y0], [x1, y1]] = [parts[a], parts[b]];
      return { x0, y0, x1, y1, width: Math.min(1 + 2 * yes, 6) };
    }));
    element("weights").hidden = !one?.reason;
    if (!one) say("reason", "Choose a box here, or in the photograph.");
    else if (one.reason) listWeights(one);
    else if (one.score) say("reason", `Its score is ${one.score}. For parts and weights, choose the detector “parts”.`);
    else if (one.lit) say("reason", "Windows on this car reach the threshold, but a stronger neighbour suppresses them.");
    else say("reason", "No window that is near enough to this car, in place and size, reaches the threshold.");
  }

  function listWeights({ score, reason: { parts, features, constant, unweighted, threshold: theta } }) {
    const rows = features.map(([a, b, relation, no, yes]) => [
      a === b ? `${letter(a)} is part ${parts[a][2]}` : `${letter(a)} to ${letter(b)} is relation ${relation}`,
      yes,
      no,
    ]);
    rows.sort((a, b) => b[1] - a[1]);
    if (constant.some(Boolean)) rows.push(["Always on", constant[1], constant[0]]);
    const [yes, no] = [1, 2].map((column) => rows.reduce((sum, row) => sum + row[column], 0));
    for (const [name, lines] of [["features", rows], ["sums", [["Sum", yes, no]]]]) {
      element(name).replaceChildren();
      for (const line of lines) {
        const row = element(name).insertRow();
        for (const value of line) row.insertCell().textContent = value.toFixed?.(2) ?? value;
      }
    }
    say("reason", `“Car” wins, so the score is the logistic function of ${yes.toFixed(2)} − ${theta}, ` +
      `which is ${score > 0.9999998 ? "almost 1" : score}.` + (unweighted ? ` The table leaves out features with no weight: ${unweighted} here.` : ""));
  }

  return { start, receive };
})();
