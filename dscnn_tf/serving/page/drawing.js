// Skeletons on a canvas, in the colours of the command's overlays.

const OUTLINE = "rgb(20 20 20 / 80%)";
const MIDDLE = "white";

/**
 * Draws people over `picture`, or over nothing. Their joints are in pixels of an image of `size`.
 * `model` is the server's answer to /health.
 */
export function draw(canvas, model, people, [width, height], picture) {
  // The canvas has the screen's pixels, not the image's, so lines are sharp at any size.
  const zoom = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const [across, down] = [width, height].map((side) => Math.round(side * zoom * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const context = canvas.getContext("2d");
  context.setTransform(across / width, 0, 0, down / height, 0, 0);
  context.clearRect(0, 0, width, height);
  context.lineCap = "round";
  if (picture) context.drawImage(picture, 0, 0, width, height);
  for (const person of people) {
    drawPose(context, model, person, 1 / zoom);
    if (person.track || people.length > 1) {
      drawLabel(context, person.track ?? people.indexOf(person) + 1, person.box, 1 / zoom);
    }
  }
}

function drawPose(context, model, { joints }, pixel) {
  const seen = model.joints.filter((name) => joints[name][2] >= model.visible_score);
  const limbs = model.limbs.filter((limb) => limb.every((name) => seen.includes(name)));
  const colour = (name) => `rgb(${model.colours[name]})`;
  const length = ([a, b]) => Math.hypot(joints[a][0] - joints[b][0], joints[a][1] - joints[b][1]);
  const span = (axis) => seen.map((name) => joints[name][axis]);
  const usual = Math.max(...[0, 1].map((axis) => Math.max(...span(axis)) - Math.min(...span(axis)))) / 85;

  /** The width of lines at a joint: less where its limbs are all short, so that a face's points stay apart. */
  function width(name) {
    const longest = Math.max(0, ...limbs.filter((limb) => limb.includes(name)).map(length)) || Infinity;
    return Math.max(Math.min(usual, longest / 6), usual / 2, 1.2 * pixel);
  }

  function line([a, b], style, thickness) {
    context.strokeStyle = style;
    context.lineWidth = thickness;
    context.beginPath();
    context.moveTo(...joints[a].slice(0, 2));
    context.lineTo(...joints[b].slice(0, 2));
    context.stroke();
  }

  function dot(name, style, radius) {
    context.fillStyle = style;
    context.beginPath();
    context.arc(...joints[name].slice(0, 2), radius, 0, 2 * Math.PI);
    context.fill();
  }

  for (const limb of limbs) line(limb, OUTLINE, 1.6 * Math.min(...limb.map(width)));
  for (const [a, b] of limbs) {
    line([a, b], colour(a) === colour(b) ? colour(a) : MIDDLE, Math.min(width(a), width(b)));
  }
  for (const name of seen) {
    dot(name, OUTLINE, 1.4 * width(name));
    dot(name, colour(name), 1.1 * width(name));
  }
}

function drawLabel(context, number, [left, top], pixel) {
  const [x, y] = [Math.max(left, 0), Math.max(top - 18 * pixel, 0)];
  context.font = `600 ${13 * pixel}px system-ui, sans-serif`;
  context.fillStyle = OUTLINE;
  context.fillRect(x, y, context.measureText(number).width + 10 * pixel, 18 * pixel);
  context.fillStyle = MIDDLE;
  context.fillText(number, x + 5 * pixel, y + 14 * pixel);
}
