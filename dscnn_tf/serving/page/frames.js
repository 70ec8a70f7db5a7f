// Taking frames from a <video>. A frame has a `picture`, its `time` in seconds, and the `scale` from the
// picture's pixels to the video's.

const LONGEST_SIDE = 1280; // Larger frames are scaled down before they are sent.
const BACKLOG = 8; // A file is paused while this many of its frames wait.
const GAPS = 12; // The usual gap between a file's frames is judged from this many.
const INSTANT = 0.001; // Seconds: less than any frame lasts.
const PATIENCE_MS = 2000; // For a frame to be shown after a seek.
const UNPLAYABLE = "this browser cannot play it as a video. `dscnn predict` reads more formats.";

function capture(video, time) {
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const picture = document.createElement("canvas");
  picture.width = Math.max(1, Math.round(video.videoWidth * shrink));
  picture.height = Math.max(1, Math.round(video.videoHeight * shrink));
  const context = picture.getContext("2d", { alpha: false, willReadFrequently: true });
  context.drawImage(video, 0, 0, picture.width, picture.height);
  return { picture, time, scale: [video.videoWidth / picture.width, video.videoHeight / picture.height] };
}

/**
 * Calls `onFrame` with the time of each frame that the video shows.
 * Returns a function that waits for the next frame, or for anything else that a reader must notice.
 */
function watch(video, signal, onFrame) {
  let wake = () => {};
  const shown = (_, { mediaTime }) => {
    if (signal.aborted) return;
    video.requestVideoFrameCallback(shown);
    onFrame(mediaTime);
    wake();
  };
  video.requestVideoFrameCallback(shown);
  for (const type of ["loadeddata", "seeked", "ended", "error"]) {
    video.addEventListener(type, () => wake(), { signal });
  }
  document.addEventListener("visibilitychange", () => wake(), { signal });
  signal.addEventListener("abort", () => wake());
  return () => new Promise((resolve) => (wake = resolve));
}

/** A camera's newest frame, whenever one is wanted. The frames between are skipped. */
export async function* cameraFrames(video, camera, signal) {
  let first, newest, taken;
  const change = watch(video, signal, (time) => (newest = Math.max(time, newest ?? time)));
  video.srcObject = camera;
  await video.play();
  while (!signal.aborted) {
    if (!camera.active) throw new Error("it was disconnected.");
    if (newest === taken) await change();
    else yield capture(video, (taken = newest) - (first ??= newest));
  }
}

/**
 * Each of a file's frames. The quick way to them is to play the file, so it plays, no faster than they are
 * taken. A busy browser skips frames as it plays, and those are fetched afterwards by seeking, which is slow.
 */
export async function* fileFrames(video, file, signal) {
  const waiting = [];
  const gaps = []; // Between the latest frames that were given out.
  let last; // The time of the latest one.
  let played = -Infinity; // The time of the latest frame that playing has brought.
  let onSought = null;

  const usualGap = () => gaps.toSorted((a, b) => a - b)[gaps.length >> 2] ?? 0;
  const change = watch(video, signal, (time) => {
    if (onSought) return onSought(time);
    if (time <= played) return;
    const frame = capture(video, time);
    const overtaken = !video.paused && timeOnShow(video) - time > 0.95 * (usualGap() || 1 / 30);
    if (overtaken) return; // The picture is already a later frame's.
    played = time;
    if (waiting.push(frame) >= BACKLOG) video.pause();
  });

  /** Shows the frame at a time, and gives its own time; undefined if the browser shows nothing new. */
  async function seek(time) {
    const found = new Promise((resolve) => (onSought = (shown) => shown <= time && resolve(shown)));
    video.currentTime = time;
    while (!signal.aborted && !video.error && (video.seeking || document.hidden)) await change();
    const shown = await Promise.race([found, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    signal.throwIfAborted(); // The video may by now be another run's.
    return shown;
  }

  /** The frames that were skipped before a time. They are sought backwards, as gaps may be uneven. */
  async function skippedBefore(time) {
    const frames = [];
    const doubted = (end) => end - last > (gaps.length < 3 ? 0 : 1.5 * usualGap());
    if (!Number.isFinite(video.duration) || !doubted(time)) return frames;
    video.pause();
    while (doubted(time)) {
      const before = await seek(time - INSTANT);
      if (!(last < before && before < time)) break;
      frames.unshift(capture(video, (time = before)));
    }
    await seek(played + INSTANT);
    onSought = null;
    return frames;
  }

  function* giveOut(frames) {
    for (const frame of frames) {
      if (last !== undefined && gaps.push(frame.time - last) > GAPS) gaps.shift();
      last = frame.time;
      yield frame;
    }
  }

  // A hidden page is shown no frames.
  document.addEventListener("visibilitychange", () => document.hidden && video.pause(), { signal });
  video.src = URL.createObjectURL(file);
  let ended = false;
  while (!signal.aborted) {
    ended ||= video.ended;
    const ready = last !== undefined && !(video.error || ended || document.hidden);
    if (ready && video.paused && !waiting.length) video.play().catch(() => {});
    if (waiting.length) {
      const frame = waiting.shift();
      yield* giveOut([...(await skippedBefore(frame.time)), frame]);
    } else if (video.error || (video.readyState && !video.videoWidth)) throw new Error(UNPLAYABLE);
    else if (ended) return yield* giveOut(await skippedBefore(video.duration));
    else await change();
  }
}

/** The time of the frame that the video holds at this moment, or NaN where the browser does not tell. */
function timeOnShow(video) {
  if (!window.VideoFrame) return NaN;
  const frame = new VideoFrame(video);
  const time = frame.timestamp / 1e6;
  frame.close();
  return time;
}
