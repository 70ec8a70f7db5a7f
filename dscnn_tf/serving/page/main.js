// The page's controls, and its three kinds of run: a photo, a video file and the camera.

import { health, jpeg, openStream, predict } from "./client.js";
import { draw } from "./drawing.js";
import { cameraFrames, fileFrames } from "./frames.js";

const MAX_SAVED = 200_000_000; // The characters of results at which a run stops, for memory's sake.
const RATE_FRAMES = 30; // The rate that is shown is the mean over this many frames.
const TEXT_MS = 250; // Between changes of a run's figures. Laying text out costs more than drawing poses.
const STALE_MS = 100; // A camera's frame that has waited so long for the server gives way to a newer one.
const PHOTO = /\.(jpe?g|jfif|png|webp|avif|tiff?|bmp|gif|p[gp]m|hei[cf])$/i;
const DRAWN_HERE = ["image/jpeg", "image/png"]; // Browsers cannot all open other photos, or turn them upright.

const find = (selector) => document.querySelector(selector);
const [video, canvas, progress] = ["video", "canvas", "progress"].map(find);
const count = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

let run; // The latest run: its `name`, its `lines` of results with their `times`, and how to end it.
let repaint = () => {};

function say(text, failed = false) {
  find("#status").textContent = text;
  find("#status").classList.toggle("failed", failed);
  find("#figures").textContent = "";
}

/** Ends the previous run, and starts another. */
async function start(name, work) {
  if (run?.unsaved && !confirm("The camera's results have not been saved. Discard them?")) return;
  run?.controller.abort();
  const own = (run = { name, lines: [], times: [], length: 0, controller: new AbortController() });
  const { signal } = own.controller;
  clear();
  say(`${name}: starting…`);
  let failure;
  try {
    own.model = await health(signal);
    await work(own, signal);
    own.finished = !signal.aborted;
  } catch (error) {
    if (!signal.aborted) failure = error;
  }
  own.controller.abort();
  if (run !== own) return;
  video.pause();
  find("#stop").hidden = progress.hidden = true;
  find("#camera").disabled = false;
  if (!own.lines.length) clear();
  if (failure) say(`${name}: ${failure.message}`, true);
  else if (own.times.length) say(`${name}: ${summary(own)}`);
  else if (!own.lines.length) say(`${name}: stopped.`);
  if (video.src) replay(own);
  else own.freeze?.(); // A camera that is off shows nothing, so its last frame stays instead.
}

function clear() {
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.srcObject = null;
  video.controls = find("#invitation").hidden = find("#camera").disabled = false;
  video.hidden = canvas.hidden = progress.hidden = find("#angles").hidden = find("#stop").hidden = true;
  find("#save").disabled = true;
  repaint = () => {};
}

function summary({ times, finished }) {
  const frames = `${count(times.length, "frame", "frames")} over ${(times.at(-1) - times[0]).toFixed(1)} s`;
  return finished ? `${frames}. Play it to see the poses again.` : `stopped after ${frames}.`;
}

function keep(own, result) {
  const line = `${JSON.stringify(result)}\n`;
  own.lines.push(line);
  own.unsaved = Boolean(video.srcObject); // A file can be run again, but what a camera saw is gone.
  find("#save").disabled = false;
  if ((own.length += line.length) > MAX_SAVED) throw new Error("stopped at 200 MB of results. Save them.");
}

function paint(model, people, size, picture) {
  if (canvas.hidden) [canvas.hidden, find("#invitation").hidden] = [false, true];
  (repaint = () => draw(canvas, model, people, size, picture))();
}

function show(model, people, size, picture) {
  paint(model, people, size, picture);
  showAngles(people);
}

function showAngles(people) {
  function row(tag, texts) {
    const cells = texts.map((textContent) => Object.assign(document.createElement(tag), { textContent }));
    const element = document.createElement("tr");
    element.append(...cells);
    return element;
  }

  const names = Object.keys(people[0]?.angles ?? {});
  if (names.length) {
    find("#angles").hidden = false;
    find("thead").replaceChildren(row("th", ["Person", ...names.map((name) => name.replace("_", " "))]));
  }
  const rows = people.map(({ track, angles }, index) =>
    row("td", [track ?? index + 1, ...names.map((name) => angles[name]?.toFixed(0) ?? "–")]),
  );
  find("tbody").replaceChildren(...rows);
}

async function runPhoto(own, file, signal) {
  if (file.size > own.model.max_bytes) {
    throw new Error(`is over the limit of ${count(own.model.max_bytes, "byte", "bytes")}.`);
  }
  say(`${own.name}: looking for people…`);
  const { overlay, ...result } = await predict(file, !DRAWN_HERE.includes(file.type), signal);
  const picture = Object.assign(new Image(), { src: overlay ?? URL.createObjectURL(file) });
  await picture.decode().finally(() => URL.revokeObjectURL(picture.src));
  signal.throwIfAborted();
  show(own.model, overlay ? [] : result.people, [picture.naturalWidth, picture.naturalHeight], picture);
  showAngles(result.people);
  keep(own, result);
  say(`${own.name}: ${result.people.length ? count(result.people.length, "pose", "poses") : "nobody found"}.`);
}

async function runCamera(own, signal) {
  if (!navigator.mediaDevices) throw new Error("a browser offers it only on localhost or over HTTPS.");
  const camera = await navigator.mediaDevices
    .getUserMedia({ video: { width: 640, height: 480 } })
    .catch((error) => Promise.reject(new Error(`the browser did not open it (${error.message}).`)));
  try {
    signal.throwIfAborted();
    find("#camera").disabled = true;
    await follow(own, cameraFrames(video, camera, signal), signal, true);
  } finally {
    for (const track of camera.getTracks()) track.stop();
  }
}

/**
 * Sends frames in turn, and makes each ready while the server works on the one before.
 * A `live` picture runs on under its latest poses; a file's waits for them.
 */
async function follow(own, frames, signal, live) {
  const track = await openStream(signal);
  const answered = [];
  let listed = -Infinity;
  find("#stop").hidden = video.hidden = false;
  say(`${own.name}:`);

  function take(frame, people) {
    signal.throwIfAborted();
    const [time, size] = [Number(frame.time.toFixed(6)), [video.videoWidth, video.videoHeight]];
    paint(own.model, people, size, live ? null : frame.picture);
    own.freeze = () => show(own.model, people, size, frame.picture);
    own.times.push(time);
    const elapsed = Number((time - own.times[0]).toFixed(6)); // A file's own clock need not start at 0.
    keep(own, { source: own.name, frame: own.times.length - 1, time: elapsed, people });

    if (answered.push(performance.now()) > RATE_FRAMES) answered.shift();
    if (answered.at(-1) - listed < TEXT_MS) return;
    listed = answered.at(-1);
    showAngles(people);
    const rate = ((answered.length - 1) * 1000) / (listed - answered[0]) || 0;
    find("#figures").textContent = `${count(people.length, "person", "people")}, ${rate.toFixed(0)} frames a second`;
    progress.hidden = !Number.isFinite(video.duration);
    progress.value = time / video.duration || 0;
  }

  let sent;
  for await (const frame of frames) {
    const [body, ready] = [jpeg(frame.picture), performance.now()];
    await sent;
    if (live && performance.now() - ready > STALE_MS) continue;
    sent = track(frame, body).then((people) => take(frame, people));
    sent.catch(() => {}); // A failure is raised where it is awaited.
  }
  await sent;
}

/** Gives a file's controls to the user, and shows the saved poses of whichever frame is playing. */
function replay(own) {
  function shown(time) {
    const index = own.times.findLastIndex((each) => each <= time + 1e-4);
    const known = index >= 0 && (index < own.times.length - 1 || time - own.times[index] < 0.1);
    show(own.model, known ? JSON.parse(own.lines[index]).people : [], [video.videoWidth, video.videoHeight]);
  }

  function next(_, { mediaTime }) {
    if (run !== own) return;
    shown(mediaTime);
    video.requestVideoFrameCallback(next);
  }

  video.controls = true;
  video.currentTime = own.times.at(-1);
  shown(own.times.at(-1));
  video.requestVideoFrameCallback(next);
}

function open(files) {
  if (files.length > 1) return say("Drop one file at a time.", true);
  const [file] = files;
  if (!file) return;
  const photo = file.type.startsWith("image/") || PHOTO.test(file.name);
  start(file.name, (own, signal) =>
    photo ? runPhoto(own, file, signal) : follow(own, fileFrames(video, file, signal), signal, false),
  );
}

function save() {
  const href = URL.createObjectURL(new Blob(run.lines, { type: "application/x-ndjson" }));
  const download = `${run.name.replace(/\.\w+$/, "")}.jsonl`;
  Object.assign(document.createElement("a"), { href, download }).click();
  run.unsaved = false;
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

find("#camera").addEventListener("click", () => start("camera", runCamera));
find("#choose").addEventListener("click", () => find("input").click());
find("#stop").addEventListener("click", () => run.controller.abort());
find("#save").addEventListener("click", save);
find("input").addEventListener("change", ({ target }) => {
  open(target.files);
  target.value = "";
});
addEventListener("beforeunload", (event) => run?.unsaved && event.preventDefault());
addEventListener("resize", () => repaint());
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files);
  });
}
