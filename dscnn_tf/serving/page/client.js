// Calling the server.

const BUSY_MS = 250; // The wait before a busy server is asked again.

async function call(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("the server did not answer.");
  }
  if (response.status === 503) {
    await new Promise((resolve) => setTimeout(resolve, BUSY_MS));
    return call(path, options); // Until the server has room, or the run is stopped.
  }
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw new Error(answer.detail?.replace("request body: ", "") ?? `the server answered ${response.status}.`);
}

function post(path, query, body, signal) {
  return call(`${path}?${new URLSearchParams(query)}`, { method: "POST", body, signal });
}

export const health = (signal) => call("health", { signal });

export const predict = (file, overlay, signal) =>
  post("predict", { source: file.name, angles: true, overlay }, file, signal);

/** Starts a stream. Returns a function from a frame and its JPEG to its people, in the video's pixels. */
export async function openStream(signal) {
  const { stream } = await post("streams", {}, null, signal);
  return async ({ time, scale: [across, down] }, body) => {
    const { people } = await post(`streams/${stream}`, { time, angles: true }, body, signal);
    const place = (x, y) => [x * across, y * down].map((value) => Number(value.toFixed(2)));
    for (const person of people) {
      person.box = [...place(...person.box.slice(0, 2)), ...place(...person.box.slice(2))];
      for (const joint of Object.values(person.joints)) joint.splice(0, 2, ...place(...joint));
    }
    return people;
  };
}

/** `toBlob` would be shorter, but it waits until the page is idle, which a playing video delays. */
export function jpeg(canvas) {
  const text = atob(canvas.toDataURL("image/jpeg", 0.85).split(",")[1]);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}
