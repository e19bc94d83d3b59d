// Connects the controls to Bokeh's data sources. views.py explains stops and reach.
const explorer = (() => {
  const element = (name) => document.getElementById(`explorer-${name}`);
  const [set, image, detector, threshold] = ["set", "image", "detector", "threshold"].map(element);
  const model = (name) => Bokeh.documents.map((each) => each.get_model_by_name(name)).find(Boolean);
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const chosenKey = () => `${set.selectedIndex}-${image.selectedIndex}`;
  const sliders = () => sets[set.selectedIndex].sliders;
  const busy = (state) => element("panel").setAttribute("aria-busy", state);
  let address, sets, shown;

  function offer(select, names) {
    select.replaceChildren(...names.map((name) => new Option(name)));
  }

  async function unpack({ shape, bytes }) {
    const packed = new Blob([Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0))]);
    const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
    const pixels = new Uint8Array(await new Response(stream).arrayBuffer());
    return Bokeh.require("core/util/ndarray").ndarray(pixels, { dtype: "uint8", shape });
  }

  async function start(folder, plots, testSets) {
    [address, sets] = [folder, testSets];
    await Promise.all(Object.entries(plots).map(([id, plot]) => Bokeh.embed.embed_item(plot, id)));
    offer(set, sets.map((each) => each.name));
    offer(detector, Object.keys(sliders()));
    set.onchange = chooseSet;
    image.onchange = chooseImage;
    detector.onchange = () => (chooseDetector(), draw());
    threshold.oninput = draw;
    chooseSet();
  }

  function chooseSet() {
    offer(image, [...Array(sets[set.selectedIndex].images).keys()]);
    chooseDetector();
    chooseImage();
  }

  function chooseDetector() {
    const { curve, stops, best } = sliders()[detector.value];
    const curves = Object.values(sliders()).map((each) => each.curve);
    model("others").data = { xs: curves.map(({ x }) => x), ys: curves.map(({ y }) => y) };
    model("curve").data = curve;
    threshold.max = stops.length - 1;
    threshold.value = best;
  }

  function chooseImage() {
    busy(true);
    const script = document.createElement("script");
    script.src = `${address}/${chosenKey()}.js`;
    script.onload = () => script.remove();
    script.onerror = () => (element("here").textContent = `Cannot load ${script.src}.`);
    document.head.append(script);
  }

  async function receive(key, content) {
    content.photo = await unpack(content.photo);
    for (const view of Object.values(content.views)) view.map = await unpack(view.map);
    if (key !== chosenKey()) return; // the reader has moved on
    shown = { key, ...content };
    draw();
    busy(false);
  }

  function drawPicture(name, pixels) {
    const [height, width] = shown.photo.shape;
    // The frames are 5 by 3, with a margin for boxes that overhang the image.
    const across = 1.04 * Math.max(width, (height * 5) / 3);
    const down = (across * 3) / 5;
    model(`${name}-x`).setv({ start: (width - across) / 2, end: (width + across) / 2 });
    model(`${name}-y`).setv({ start: (height + down) / 2, end: (height - down) / 2 });
    model(name).data = { image: [pixels], width: [width], height: [height] };
  }

  function draw() {
    if (shown?.key !== chosenKey()) return;
    const stop = threshold.valueAsNumber;
    const { stops } = sliders()[detector.value];
    const { boxes, reach, matches, map } = shown.views[detector.value];
    const passed = (_, index) => reach[index] > stop;
    const [kept, taken] = [boxes.filter(passed), matches.filter(passed)];
    const kinds = Object.entries({
      correct: kept.filter((_, index) => taken[index] >= 0),
      false: kept.filter((_, index) => taken[index] < 0),
      missed: shown.truth.filter((_, index) => !taken.includes(index)),
    });
    for (const [kind, found] of kinds) {
      const [x0, y0, x1, y1] = [0, 1, 2, 3].map((edge) => found.map((box) => box[edge]));
      model(kind).data = { x0, y0, x1, y1 };
    }
    model("colours").setv({ low: stop + 0.5, high: stops.length });
    drawPicture("photo", shown.photo);
    drawPicture("map", map);

    const { threshold: value, recall, precision, f } = stops[stop];
    model("point").data = { x: [1 - precision], y: [recall] };
    element("value").textContent = value;
    threshold.setAttribute("aria-valuetext", value);
    const counts = kinds.map(([kind, found]) => `${found.length} ${kind}`);
    element("here").textContent = `In this image: ${counts.join(", ")}.`;
    element("overall").textContent =
      `In all of ${set.value}: recall ${percent(recall)}, precision ${percent(precision)}, ` +
      `F-measure ${percent(f)}.`;
  }

  return { start, receive };
})();
