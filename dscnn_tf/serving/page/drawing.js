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
  canvas.width = Math.round(width * zoom * devicePixelRatio);
  canvas.height = Math.round(height * zoom * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(canvas.width / width, canvas.height / height);
  context.lineCap = "round";
  if (picture) context.drawImage(picture, 0, 0, width, height);
  for (const person of people) {
    drawPose(context, model, person, 1 / zoom, Math.max(width, height));
    if (person.track || people.length > 1) {
      drawLabel(context, person.track ?? people.indexOf(person) + 1, person.box, 1 / zoom);
    }
  }
}

function drawPose(context, model, { joints, box }, pixel, longest) {
  const extent = Math.min(longest, Math.max(box[2] - box[0], box[3] - box[1]));
  const width = Math.max(pixel, extent / 110);
  const seen = (name) => joints[name][2] >= model.visible_score;
  const colour = (name) => `rgb(${model.colours[name]})`;
  const limbs = model.limbs.filter((limb) => limb.every(seen));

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

  for (const limb of limbs) line(limb, OUTLINE, 1.6 * width);
  for (const [a, b] of limbs) line([a, b], colour(a) === colour(b) ? colour(a) : MIDDLE, width);
  for (const name of model.joints.filter(seen)) {
    dot(name, OUTLINE, 1.4 * width);
    dot(name, colour(name), 1.1 * width);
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
