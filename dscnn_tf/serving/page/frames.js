// Taking frames from a <video>. A frame has a `picture`, its `time` in seconds, and the `scale` from the
// picture's pixels to the video's.

const LONGEST_SIDE = 1280; // Larger frames are scaled down before they are sent.
const BACKLOG = 8; // A file is paused while this many of its frames wait.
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
 * Calls `onFrame` with the time of each new frame that the video shows.
 * Returns a function that waits for the next frame, or for anything else that a reader must notice.
 */
function watch(video, signal, onFrame) {
  let wake = () => {};
  let last = -Infinity;
  const shown = (_, { mediaTime }) => {
    if (signal.aborted) return;
    if (mediaTime > last) onFrame((last = mediaTime));
    video.requestVideoFrameCallback(shown);
    wake();
  };
  video.requestVideoFrameCallback(shown);
  for (const type of ["loadeddata", "ended", "error"]) video.addEventListener(type, () => wake(), { signal });
  document.addEventListener("visibilitychange", () => wake(), { signal });
  signal.addEventListener("abort", () => wake());
  return () => new Promise((resolve) => (wake = resolve));
}

/** A camera's newest frame, whenever one is wanted. The frames between are skipped. */
export async function* cameraFrames(video, camera, signal) {
  let first, newest, taken;
  const change = watch(video, signal, (time) => (newest = time));
  video.srcObject = camera;
  await video.play();
  while (!signal.aborted) {
    if (!camera.active) throw new Error("it was disconnected.");
    if (newest === taken) await change();
    else yield capture(video, (taken = newest) - (first ??= newest));
  }
}

/** A file's frames. It plays no faster than they are taken, and waits while the page is hidden. */
export async function* fileFrames(video, file, signal) {
  const waiting = [];
  let begun = false; // Playing before the first frame has been taken might pass over it.
  const change = watch(video, signal, (time) => {
    begun = true;
    if (waiting.push(capture(video, time)) >= BACKLOG) video.pause();
  });
  document.addEventListener("visibilitychange", () => document.hidden && video.pause(), { signal });
  video.src = URL.createObjectURL(file);
  while (!signal.aborted) {
    const playable = begun && !video.error && !video.ended && !document.hidden;
    if (playable && video.paused && waiting.length < BACKLOG / 2) video.play().catch(() => {});
    if (waiting.length) yield waiting.shift();
    else if (video.error || (video.readyState && !video.videoWidth)) throw new Error(UNPLAYABLE);
    else if (video.ended) return;
    else await change();
  }
}
