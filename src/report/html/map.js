// The cluster at the slider's time. src/report/run/map.rs describes the data.
// Names only ever become text nodes and attributes, never markup.
(() => {
  const CARDS_MAX = 240; // With more nodes or pods than these, a node is one shaded tile.
  const SQUARES_MAX = 6000;
  const SQUARES_PER_BOX_MAX = 400;
  const QUEUE_GROUPS_MAX = 20;
  const PLAY_MILLISECONDS = 20000;

  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("map-data").textContent);
  const slider = byId("time");
  const pods = decodePods(data.pods);
  const nodes = data.zones.flatMap((zone) => (zone.members = zone.nodes.map(decodeNode)));
  const nodeByNumber = [];
  for (const node of nodes) nodeByNumber[node.number] = node;
  const busiest = peaks();
  const usesTiles = nodes.length > CARDS_MAX || busiest.cluster > SQUARES_MAX;
  let chosenWorkload = -1;
  let chosenNode = null;
  let playing = null;
  let knownChanges = null;

  function decodePods(columns) {
    let created = 0;
    let waits = 0;
    return columns.workload.map((workload, index) => {
      created += columns.created[index];
      const time = (column) => (column[index] ? created + column[index] - 1 : Infinity);
      return {
        workload,
        created,
        name: columns.names[index],
        node: columns.node[index] - 1,
        scheduled: time(columns.scheduled),
        ready: time(columns.ready),
        terminating: time(columns.terminating),
        ended: time(columns.ended),
        reason: columns.scheduled[index] === 1 ? -1 : columns.reason[waits++] - 1,
      };
    });
  }

  function decodeNode([number, name, conditions]) {
    return { number, name, conditions, pods: [] };
  }

  // Worked out at the first need, as it would slow the opening of a large report.
  function changeTimes() {
    if (knownChanges) return knownChanges;
    const times = new Set([0, data.end]);
    for (const pod of pods) times.add(pod.created).add(pod.scheduled).add(pod.ready).add(pod.terminating).add(pod.ended);
    for (const node of nodes) for (const [time] of node.conditions) times.add(time);
    times.delete(Infinity);
    return (knownChanges = Float64Array.from(times).sort());
  }

  // The most pods on one node and on all, going by a few instants.
  function peaks() {
    const most = { node: 1, cluster: 0 };
    for (const time of [data.start, ...[0, 0.2, 0.4, 0.6, 0.8].map((share) => share * data.end)]) {
      place(time);
      for (const node of nodes) most.node = Math.max(most.node, node.pods.length);
      most.cluster = Math.max(most.cluster, podsOn(nodes));
    }
    return most;
  }

  // Puts each pod on its node, and returns those that have none.
  function place(time) {
    const waiting = [];
    for (const node of nodes) node.pods.length = 0;
    for (const pod of pods) {
      if (pod.created > time) break;
      if (pod.ended <= time) continue;
      if (pod.scheduled > time) waiting.push(pod);
      else nodeByNumber[pod.node].pods.push(pod);
    }
    return waiting;
  }

  function podsOn(someNodes) {
    return someNodes.reduce((sum, node) => sum + node.pods.length, 0);
  }

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
  }

  function counted(count, noun) {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  }

  function clock(time) {
    const [hours, minutes] = [Math.floor(time / 3600000), Math.floor(time / 60000) % 60];
    const seconds = hours ? Math.floor(time / 1000) % 60 : (time % 60000) / 1000;
    return `${hours ? `${hours}h` : ""}${hours || minutes ? `${minutes}m` : ""}${seconds}s`;
  }

  function conditionAt(node, time) {
    const [, status, taints = []] = node.conditions.findLast(([from]) => from <= time) ?? [];
    const classes = [
      !status && "absent",
      status?.startsWith("NotReady") && "not-ready",
      status?.endsWith("SchedulingDisabled") && "cordoned",
      taints.length > 0 && "tainted",
    ];
    return { status, taints, classes: classes.filter(Boolean).join(" ") };
  }

  function swatch(className, colour) {
    const made = element("i", className);
    if (colour) made.style.setProperty("--colour", colour);
    return made;
  }

  function square(pod, time) {
    const [workload, colour] = data.workloads[pod.workload];
    const state = pod.terminating <= time ? "terminating" : pod.ready <= time ? "running" : "starting";
    const isFaint = chosenWorkload >= 0 && pod.workload !== chosenWorkload;
    const made = swatch(`pod ${state}${isFaint ? " faint" : ""}`, colour);
    made.title = pod.name ? `${pod.name} (${workload})` : workload;
    if (pod.name) made.dataset.pod = pod.name;
    return made;
  }

  function squares(somePods, time) {
    const shown = somePods.slice(0, SQUARES_PER_BOX_MAX).sort((a, b) => a.workload - b.workload);
    const box = element("div", "pods", ...shown.map((pod) => square(pod, time)));
    if (somePods.length > shown.length) box.append(`and ${counted(somePods.length - shown.length, "more pod")}`);
    return box;
  }

  function card(node, time) {
    const { status, taints, classes } = conditionAt(node, time);
    const words = (status ?? "not in the cluster").replace("SchedulingDisabled", " cordoned");
    const remark = element("small", "", [counted(node.pods.length, "pod"), words, ...taints].join(" · "));
    const made = element("div", `node ${classes}`, element("b", "", node.name), remark, squares(node.pods, time));
    Object.assign(made.dataset, { node: node.name, status: status ?? "" });
    return made;
  }

  function shade(share) {
    const level = Math.min(share, 1);
    return level === 0 ? "" : `hsl(${150 + 75 * level} 55% ${82 - 60 * level}%)`;
  }

  // Touches the page only where something changed, which keeps thousands of tiles quick.
  function updateTile(node, time) {
    const isChosen = (pod) => pod.workload === chosenWorkload;
    const count = chosenWorkload < 0 ? node.pods.length : node.pods.filter(isChosen).length;
    const { classes } = conditionAt(node, time);
    const look = `${count} ${chosenWorkload < 0} ${classes}`;
    if (look === node.look) return;
    node.look = look;
    node.tile.className = `tile ${classes}`;
    node.tile.style.backgroundColor = shade(count / (chosenWorkload < 0 ? busiest.node : 3));
    node.tile.title = `${node.name}: ${counted(count, "pod")}`;
  }

  function drawZone(zone, time) {
    const present = zone.members.filter((node) => conditionAt(node, time).status);
    zone.totals.textContent = ` ${counted(podsOn(zone.members), "pod")} on ${counted(present.length, "node")}`;
    if (usesTiles) {
      for (const node of zone.members) updateTile(node, time);
    } else {
      const shown = zone.members.filter((node) => node.pods.length > 0 || present.includes(node));
      zone.box.replaceChildren(...shown.map((node) => card(node, time)));
    }
  }

  function drawQueue(waiting, time) {
    const groups = new Map();
    for (const pod of waiting) {
      const key = pod.workload * (data.reasons.length + 1) + pod.reason;
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(pod);
    }
    const largest = [...groups.values()].sort((a, b) => b.length - a.length).slice(0, QUEUE_GROUPS_MAX);
    const rows = largest.map((group) => {
      const name = element("b", "", `${data.workloads[group[0].workload][0]}, ${counted(group.length, "pod")}: `);
      return element("div", "waiting", name, data.reasons[group[0].reason] ?? "waiting for the scheduler", squares(group, time));
    });
    const others = waiting.length - largest.reduce((sum, group) => sum + group.length, 0);
    if (others > 0) rows.push(element("p", "note", `And ${counted(others, "more pod")}.`));
    byId("queue").replaceChildren(...(rows.length > 0 ? [element("h3", "", "Pending"), ...rows] : []));
  }

  function draw() {
    const time = slider.valueAsNumber;
    const waiting = place(time);
    const last = data.marks.findLast(([start]) => start <= time);
    const totals = `${counted(podsOn(nodes), "pod")} on nodes, ${waiting.length.toLocaleString("en")} Pending`;
    const command = last ? [` · last command, at ${clock(last[0])}: `, element("code", "", last[2])] : [];
    byId("clock").value = slider.ariaValueText = clock(time);
    byId("status").replaceChildren(element("b", "", totals), ...command);
    for (const zone of data.zones) drawZone(zone, time);
    if (chosenNode) byId("detail").replaceChildren(card(chosenNode, time));
    drawQueue(waiting, time);
  }

  function goTo(time) {
    slider.value = time;
    draw();
  }

  // Plays change by change, so that quiet hours pass quickly and a short drain can be watched.
  function togglePlay() {
    cancelAnimationFrame(playing);
    byId("play").textContent = playing ? "Play" : "Pause";
    if (playing) return void (playing = null);
    const changes = changeTimes();
    const first = slider.valueAsNumber >= data.end ? 0 : changes.findIndex((time) => time >= slider.valueAsNumber);
    const [began, pause] = [performance.now(), Math.min(400, PLAY_MILLISECONDS / changes.length)];
    const frame = () => {
      const index = Math.min(first + Math.floor((performance.now() - began) / pause), changes.length - 1);
      if (changes[index] !== slider.valueAsNumber) goTo(changes[index]);
      if (index === changes.length - 1) togglePlay();
      else playing = requestAnimationFrame(frame);
    };
    playing = requestAnimationFrame(frame);
  }

  function buildLegend() {
    const key = (sample, label) => element("span", "", sample, label);
    const keys = data.leading.map((index) => key(swatch("pod", data.workloads[index][1]), data.workloads[index][0]));
    const other = data.workloads.find((_, index) => !data.leading.includes(index));
    if (other) keys.push(key(swatch("pod", other[1]), "others"));
    keys.push(key(swatch("pod starting"), "not yet Ready"), key(swatch("pod terminating"), "terminating"));
    const full = swatch("tile");
    full.style.backgroundColor = shade(1);
    const tiles = [key(swatch("tile"), "no pod"), key(full, "fullest")];
    for (const state of ["cordoned", "tainted", "not-ready", "absent"]) tiles.push(key(swatch(`tile ${state}`), state.replace("-r", " R")));
    const menu = element("select", "", new Option("all workloads", -1));
    for (const [index, [name]] of data.workloads.entries()) menu.append(new Option(name, index));
    menu.ariaLabel = "Workload to pick out";
    menu.onchange = () => {
      chosenWorkload = Number(menu.value);
      draw();
    };
    byId("legend").append(menu, ...(usesTiles ? tiles : keys));
  }

  function buildZones() {
    byId("zones").classList.toggle("dense", busiest.node > 30 || nodes.length > 36);
    byId("zones").style.setProperty("--side", nodes.length > 1500 ? "9px" : "16px");
    for (const zone of data.zones) {
      zone.totals = element("span");
      zone.box = element("div", usesTiles ? "tiles" : "cards");
      byId("zones").append(element("div", "zone", element("h3", "", zone.name, zone.totals), zone.box));
      for (const node of usesTiles ? zone.members : []) {
        node.tile = zone.box.appendChild(element("i"));
        node.tile.onclick = () => {
          chosenNode = node;
          draw();
        };
      }
    }
  }

  function buildControls() {
    slider.max = data.end;
    slider.oninput = draw;
    byId("play").onclick = togglePlay;
    byId("earlier").onclick = () => goTo(changeTimes().findLast((time) => time < slider.valueAsNumber) ?? 0);
    byId("later").onclick = () => goTo(changeTimes().find((time) => time > slider.valueAsNumber) ?? data.end);
    for (const [start, colour, command] of data.marks) {
      const flag = byId("marks").appendChild(element("span", "", "▼"));
      Object.assign(flag.style, { left: `${(100 * start) / (data.end || 1)}%`, color: colour });
      flag.title = `${clock(start)}: ${command}`;
      flag.onclick = () => goTo(start);
    }
    const hint = usesTiles ? "Each tile is a node: click one to see its pods." : "Point at a pod for its name.";
    byId("map-note").textContent = `${hint} ${data.note ?? ""}`;
  }

  buildLegend();
  buildZones();
  buildControls();
  goTo(data.start);
})();
