// The report's explorer, over the data of atlas.py. Users' text only ever becomes text nodes.
"use strict";
(async () => {
  const DOTS = 15000,
    LINES = 9000,
    NAMES = 60,
    PAGE = 50; // the most that show at once
  const $ = (id) => document.getElementById(id);
  const count = (number) => number.toLocaleString("en");

  // The data

  async function unpack(text) {
    const raw = atob(text),
      packed = new Uint8Array(raw.length);
    for (let i = 0; i < raw.length; i++) packed[i] = raw.charCodeAt(i);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    let at = 4 + new DataView(bytes.buffer).getUint32(0, true);
    const data = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
    for (const [name, length] of Object.entries(data.columns)) {
      const column = (data[name] = new Int32Array(length));
      for (let shift = 0; shift < 32; shift += 8)
        for (let i = 0; i < length; i++) column[i] |= bytes[at++] << shift;
    }
    return data;
  }

  const data = await unpack($("atlas").textContent);
  const { names, x, y, radius, degree, answer } = data;
  const hubs = [...names.keys()].sort((a, b) => degree[b] - degree[a]);
  let level = answer,
    node = -1,
    marked = null;

  function eachEdge(visit) {
    for (let a = 0, edge = 0; a < names.length; a++)
      for (let b = a, end = edge + data.later[a]; edge < end; edge++)
        visit(a, (b += data.step[edge]), data.strength[edge]);
  }
  const labelOf = (i, at = level) => data["level" + at][i] - 1;
  const sizeOf = (c, at = level) => data["sizes" + at][c];
  const colourOf = (c) => data.palette[c < 0 ? 0 : 1 + (c % (data.palette.length - 1))];
  const titleOf = (c, at = level) =>
    [String(c), data.cards[at][c]?.title].filter(Boolean).join(" · ");
  const bySize = (numbers, at) =>
    [...numbers].sort((a, b) => sizeOf(b, at) - sizeOf(a, at) || a - b);

  function frameOf(nodes) {
    let left = Infinity,
      top = Infinity,
      right = -Infinity,
      bottom = -Infinity;
    for (const i of nodes) {
      left = Math.min(left, x[i] - radius[i]);
      right = Math.max(right, x[i] + radius[i]);
      top = Math.min(top, y[i] - radius[i]);
      bottom = Math.max(bottom, y[i] + radius[i]);
    }
    return {
      x: (left + right) / 2,
      y: (top + bottom) / 2,
      width: right - left,
      height: bottom - top,
    };
  }

  let groups; // the level's communities, largest first
  function setLevel(to) {
    level = to;
    if ($("level")) $("level").value = to;
    const numbers = [...data["sizes" + to].keys()].filter((c) => sizeOf(c));
    groups = new Map(bySize(numbers, to).map((c) => [c, { members: [] }]));
    for (const i of hubs) groups.get(labelOf(i))?.members.push(i);
    for (const group of groups.values()) group.frame = frameOf(group.members);
  }

  // The map

  const canvas = $("map"),
    pen = canvas.getContext("2d"),
    whole = frameOf(hubs);
  let view = { x: whole.x, y: whole.y, zoom: 1 },
    width,
    height,
    scale,
    dots = [],
    badges = [],
    due;
  const fitting = (frame) => 0.9 * Math.min(width / frame.width, height / frame.height);
  const px = (at) => (at - view.x) * scale + width / 2;
  const py = (at) => (at - view.y) * scale + height / 2;
  const smallest = (i) => (marked?.size < 500 && marked.has(i) ? 3 : 0.9);
  const dotOf = (i) =>
    Math.max(Math.min(radius[i] * scale, 3 * Math.sqrt(radius[i] * scale)), smallest(i));
  const closest = () => Math.max(40 / radius[hubs.at(-1)] / fitting(whole), 4);

  function look(change = {}) {
    ({ clientWidth: width, clientHeight: height } = canvas);
    view = { ...view, ...change };
    view.zoom = Math.min(Math.max(view.zoom, 1), closest());
    view.x = Math.min(Math.max(view.x, 0), whole.x * 2);
    view.y = Math.min(Math.max(view.y, 0), whole.y * 2);
    scale = fitting(whole) * view.zoom;
    canvas.classList.toggle("zoomed", view.zoom > 1);
    $("fit").textContent = view.zoom > 1 ? `Fit (×${view.zoom.toFixed(1)})` : "Fit";
    due ||= requestAnimationFrame(draw);
  }
  function lookAt(frame) {
    const zoom = Math.min(fitting(frame) / fitting(whole), closest() / 4);
    look({ x: frame.x, y: frame.y, zoom });
  }
  function zoomBy(factor, left = width / 2, top = height / 2) {
    const zoom = Math.min(Math.max(view.zoom * factor, 1), closest());
    const shift = (1 - view.zoom / zoom) / scale;
    look({ zoom, x: view.x + (left - width / 2) * shift, y: view.y + (top - height / 2) * shift });
  }
  const pan = (dx, dy) => look({ x: view.x + dx / scale, y: view.y + dy / scale });
  const inSight = (left, top, margin) =>
    left > -margin && left < width + margin && top > -margin && top < height + margin;

  function draw() {
    due = 0;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const seen = hubs.filter((i) => inSight(px(x[i]), py(y[i]), 15));
    const chosen = marked ? seen.filter((i) => marked.has(i)) : seen;
    dots = [...new Set([...chosen.slice(0, DOTS), ...seen.slice(0, DOTS)])];
    $("crowded").hidden = dots.length === seen.length;
    if (dots.length < seen.length && level === answer) drawDiscs();
    if (dots.length === seen.length || node >= 0) drawEdges(chosen);
    for (const i of dots.toReversed()) drawDot(i, !marked || marked.has(i) ? 1 : 0.18);
    drawTexts(chosen);
  }
  function drawDiscs() {
    pen.globalAlpha = marked ? 0.08 : 0.3;
    for (const [c, { frame }] of [...groups].slice(0, DOTS)) {
      pen.fillStyle = colourOf(c);
      pen.beginPath();
      pen.arc(px(frame.x), py(frame.y), Math.max(frame.width * scale, 0) / 2, 0, 7);
      pen.fill();
    }
  }
  function drawEdges(nodes) {
    const lit = new Uint8Array(names.length),
      ends = [];
    for (const i of node < 0 ? nodes : [node]) lit[i] = 1;
    eachEdge((a, b) => lit[a] + lit[b] > (node < 0) && ends.push(a, b));
    const stride = 2 * Math.ceil(ends.length / 2 / LINES);
    const alpha = Math.min(Math.max(8 / Math.sqrt(ends.length), 0.1), 0.6);
    for (let at = 0; at < ends.length; at += stride) {
      const a = ends[at],
        b = ends[at + 1],
        inside = labelOf(a) === labelOf(b);
      pen.strokeStyle = inside ? colourOf(labelOf(a)) : "#616e7c";
      pen.globalAlpha = inside ? 1.5 * alpha : 0.6 * alpha;
      pen.beginPath();
      pen.moveTo(px(x[a]), py(y[a]));
      pen.lineTo(px(x[b]), py(y[b]));
      pen.stroke();
    }
  }
  function drawDot(i, alpha) {
    const left = px(x[i]),
      top = py(y[i]),
      r = dotOf(i);
    pen.globalAlpha = alpha;
    pen.fillStyle = colourOf(labelOf(i));
    pen.beginPath();
    if (data.side[i]) pen.rect(left - 0.89 * r, top - 0.89 * r, 1.78 * r, 1.78 * r);
    else pen.arc(left, top, r, 0, 7);
    pen.fill();
    pen.strokeStyle = i === node ? "#1f2933" : "white";
    pen.lineWidth = i === node ? 3 : 1;
    if (r > 3 || i === node) pen.stroke();
  }
  function drawTexts(nodes) {
    const taken = [];
    function write(text, left, top, border) {
      pen.font = `${border ? 600 : 400} 12px system-ui, sans-serif`;
      if (text.length > 34) text = [...text].slice(0, 32).join("") + "…";
      const w = pen.measureText(text).width + 8,
        box = { left: left - w / 2, top: top - 9, w };
      const hits = (o) =>
        o.left < box.left + w && box.left < o.left + o.w && Math.abs(o.top - box.top) < 18;
      if (!inSight(left, top, -9) || box.left < 0 || box.left + w > width || taken.some(hits))
        return null;
      pen.globalAlpha = border ? 0.95 : 0.75;
      pen.fillStyle = "white";
      pen.beginPath();
      pen.roundRect(box.left, box.top + !border, w, border ? 18 : 15, 4);
      pen.fill();
      if (border) {
        pen.strokeStyle = border;
        pen.stroke();
      }
      pen.globalAlpha = 1;
      pen.fillStyle = "#1f2933";
      pen.fillText(text, left, top);
      taken.push(box);
      return box;
    }
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.lineWidth = 1.5;
    badges = [];
    for (const [c, { frame }] of marked || data.free ? [] : groups) {
      const room = Math.max(frame.width, frame.height) * scale,
        title = titleOf(c);
      if (room < 24 || room > 1.2 * width || badges.length === NAMES) continue;
      const text = room > 7 * title.length ? title : String(c);
      const box = write(text, px(frame.x), py(frame.y), colourOf(c));
      if (box) badges.push({ ...box, c });
    }
    const most = (width * height) / (marked || data.free || view.zoom > 1 ? 7000 : 22000);
    for (const i of new Set([
      ...(node < 0 ? [] : [node]),
      ...nodes.slice(0, Math.min(most, NAMES)),
    ])) {
      const left = px(x[i]),
        top = py(y[i]),
        away = dotOf(i) + 9;
      if (dotOf(i) <= 2 && !marked) continue;
      if (write(names[i], left, top - away) || write(names[i], left, top + away))
        taken.push({ left: left - 3, top: top - 9, w: 6 }); // Its dot stays in view.
    }
  }

  // What lies under the pointer: a title, a dot, or the space within a community.
  function under({ offsetX: left, offsetY: top }) {
    const badge = badges.find(
      (b) => left > b.left && left < b.left + b.w && top > b.top && top < b.top + 18,
    );
    if (badge) return { c: badge.c };
    let nearest = -1,
      gap = 20;
    for (const i of dots) {
      const own = Math.hypot(px(x[i]) - left, py(y[i]) - top) - dotOf(i);
      if (own < gap) {
        nearest = i;
        gap = own;
      }
    }
    if (nearest >= 0 && gap < 3 && dotOf(nearest) > 2) return { i: nearest };
    return { c: nearest < 0 ? -1 : labelOf(nearest) };
  }

  // The panel

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }
  function entry(text, c, note, onclick) {
    const label = make("bdi", { className: "community" }, text);
    label.style.setProperty("--colour", colourOf(c));
    return make(
      "button",
      { className: "entry", onclick },
      label,
      make("span", { className: "note" }, note),
    );
  }
  const nodeEntry = (i) =>
    entry(names[i], labelOf(i), data.sides?.[data.side[i]], () => showNode(i));
  const communityEntry = (c, at, note = count(sizeOf(c, at))) =>
    entry(titleOf(c, at), c, note, () => showCommunity(c, at));

  function list(heading, items, toEntry, total = items.length) {
    if (!total) return null;
    const rows = make("ul"),
      more = make("button", { className: "more" }, "Show more");
    (more.onclick = (event) => {
      const from = rows.children.length;
      rows.append(...items.slice(from, from + PAGE).map((item) => make("li", {}, toEntry(item))));
      if (event) rows.children[from].firstChild.focus();
      more.hidden = rows.children.length === items.length;
    })();
    const held = total > items.length ? `; this page holds ${count(items.length)}` : "";
    return make("div", {}, make("h4", {}, `${heading} (${count(total)}${held})`), rows, more);
  }
  function show(heading, ...parts) {
    const panel = $("panel"),
      focused = panel.contains(document.activeElement);
    const back =
      heading && make("button", { className: "more", onclick: reset }, "← All communities");
    const title = heading && make("h3", { tabIndex: -1 }, make("bdi", {}, heading));
    panel.replaceChildren(...[back, title, ...parts].filter(Boolean));
    panel.scrollTop = 0;
    $("status").textContent = heading;
    if (focused) (title || panel.querySelector("button"))?.focus({ preventScroll: true });
  }
  const figures = (values) =>
    make(
      "dl",
      {},
      ...Object.entries(values).map(
        ([name, value]) =>
          value && make("div", {}, make("dt", {}, name), make("dd", {}, make("bdi", {}, value))),
      ),
    );

  function showAll() {
    node = -1;
    marked = null;
    show(
      "",
      list("Communities", [...groups.keys()], (c) => communityEntry(c, level)),
    );
    look();
  }
  function reset() {
    $("search").value = "";
    showAll();
    lookAt(whole);
  }
  function showNode(i, move = true) {
    const near = [];
    eachEdge((a, b, strength) => (a === i || b === i) && near.push([a + b - i, strength]));
    const neighbours = near
      .sort((a, b) => b[1] - a[1] || degree[b[0]] - degree[a[0]])
      .map(([j]) => j);
    const own = [...data.cards.keys()].filter((at) => labelOf(i, at) >= 0);
    const others = [...data.alsoNode.keys()].filter((at) => data.alsoNode[at] === i);
    node = i;
    marked = new Set([i, ...neighbours]);
    show(
      names[i],
      figures({
        Id: data.ids?.[i],
        Side: data.sides?.[data.side[i]],
        Confidence: own.length && data.confidence[i] + "%",
      }),
      make("h4", {}, own.length ? "Community" : "Nothing places this node in a community."),
      ...own.map((at) =>
        communityEntry(labelOf(i, at), at, data.cards[1] ? `level ${at + 1}` : ""),
      ),
      list("Also in", others, (at) =>
        communityEntry(data.alsoCommunity[at], answer, data.alsoConfidence[at] + "%"),
      ),
      list("Neighbours", neighbours, nodeEntry, degree[i]),
    );
    move ? lookAt(frameOf(marked)) : look();
  }
  function showCommunity(c, at) {
    if (at !== level) setLevel(at);
    const card = data.cards[at][c],
      own = groups.get(c).members;
    const guests =
      at === answer ? data.alsoNode.filter((_, place) => data.alsoCommunity[place] === c) : [];
    node = -1;
    marked = new Set([...own, ...guests]);
    const related = (to) =>
      data.cards[to] ? bySize(new Set(own.map((i) => labelOf(i, to))), to) : [];
    show(
      titleOf(c),
      figures({ Nodes: count(sizeOf(c)), ...card?.figures }),
      ...(card?.lines ?? []).map((line) => make("p", {}, make("bdi", {}, line))),
      list(`Part of, at level ${at}`, related(at - 1), (parent) => communityEntry(parent, at - 1)),
      list(`Parts, at level ${at + 2}`, related(at + 1), (part) => communityEntry(part, at + 1)),
      list("Members", [...marked], nodeEntry, sizeOf(c)),
    );
    lookAt(marked.size ? frameOf(marked) : whole);
  }

  // Searching ignores letter case and accents. Whole matches come first, then beginnings.
  const fold = (text) =>
    text
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .toLowerCase();
  let folded;
  function search() {
    const query = fold($("search").value.trim()),
      found = [[], [], []];
    if (!query) {
      showAll();
      return [];
    }
    folded ??= names.map((name, i) => `\n${fold(name)}\n${fold(data.ids?.[i] ?? "")}\n`);
    for (const i of hubs)
      if (folded[i].includes(query))
        found[2 - folded[i].includes(`\n${query}`) - folded[i].includes(`\n${query}\n`)].push(i);
    const nodes = found.flat(),
      none = `No match among the ${count(names.length)} nodes on this page.`;
    node = -1;
    marked = new Set(nodes);
    show("Search", list("Matches", nodes, nodeEntry) ?? make("p", {}, none));
    lookAt(whole);
    return nodes;
  }

  // The controls

  $("search").oninput = search;
  $("search").onkeydown = ({ key }) => {
    if (key === "Enter")
      search()
        .slice(0, 1)
        .forEach((i) => showNode(i));
    if (key === "ArrowDown") $("panel").querySelector(".entry")?.focus();
  };
  if ($("level"))
    $("level").onchange = ({ target }) => (
      setLevel(+target.value),
      node < 0 ? showAll() : showNode(node)
    );
  $("closer").onclick = () => zoomBy(1.6);
  $("further").onclick = () => zoomBy(1 / 1.6);
  $("fit").onclick = () => lookAt(whole);
  $("explorer").addEventListener("keydown", ({ key }) => key === "Escape" && reset());
  canvas.onkeydown = (event) => {
    const way = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] }[
      event.key
    ];
    const button = { "+": "closer", "=": "closer", "-": "further", 0: "fit" }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(way || button)) return;
    event.preventDefault();
    way ? pan(...way) : $(button).click();
  };
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && document.activeElement !== canvas) return; // The reader is scrolling past.
    event.preventDefault();
    zoomBy(
      1.004 ** -Math.max(Math.min(event.deltaY * (event.ctrlKey ? 3 : 1), 80), -80),
      event.offsetX,
      event.offsetY,
    );
  };

  const fingers = new Map();
  let travelled = 0;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = fingers.size * 100;
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
  };
  canvas.onpointermove = (event) => {
    const before = fingers.get(event.pointerId),
      now = [event.offsetX, event.offsetY];
    if (!before) {
      const { i, c } = under(event);
      return void (canvas.title = names[i] ?? (c < 0 ? "" : titleOf(c)));
    }
    const other = [...fingers.values()].find((finger) => finger !== before);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    fingers.set(event.pointerId, now);
    travelled += apart(before, now);
    if (other) zoomBy((apart(now, other) + 1) / (apart(before, other) + 1), ...other);
    else pan(before[0] - now[0], before[1] - now[1]);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => void fingers.delete(event.pointerId);
  canvas.onclick = (event) => {
    if (travelled > 6) return;
    const { i, c } = under(event);
    if (i >= 0) showNode(i, false);
    else c < 0 ? showAll() : showCommunity(c, level);
  };
  for (const cell of document.querySelectorAll("[data-community]")) {
    const onclick = () => {
      showCommunity(+cell.dataset.community, answer);
      $("panel").querySelector("h3").focus({ preventScroll: true });
      $("explorer").scrollIntoView();
    };
    cell.append(make("button", { className: "more", onclick }, ...cell.childNodes));
  }

  $("explorer").hidden = false;
  document.body.classList.add("explorable");
  setLevel(answer);
  showAll();
  new ResizeObserver(() => canvas.clientWidth && look()).observe(canvas);
})();
