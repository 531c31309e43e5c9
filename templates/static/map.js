// Zooming and moving the map, by changing the part of the SVG that is in view.
const NARROWEST = 0.02;
const DRAG_PIXELS = 4;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 0.8, "=": 0.8, "-": 1.25 };

function enliven(map) {
  const view = map.viewBox.baseVal;
  const { width, height } = view;
  const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
  const place = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  let grabbed, dragged = 0;

  function move(right, down) {
    view.x = clamp(view.x + right, 0, width - view.width);
    view.y = clamp(view.y + down, 0, height - view.height);
  }

  function zoom(factor, fixed = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
    const scale = clamp(factor, (NARROWEST * width) / view.width, width / view.width);
    view.width *= scale;
    view.height *= scale;
    move((fixed.x - view.x) * (1 - scale), (fixed.y - view.y) * (1 - scale));
  }

  map.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.2 : 1 / 1.2, place(event));
  });
  map.addEventListener("keydown", (event) => {
    if (event.key in STEPS) move(...STEPS[event.key].map((step) => (step * view.width) / 10));
    else if (event.key in ZOOMS && !event.ctrlKey && !event.metaKey) zoom(ZOOMS[event.key]);
    else return;
    event.preventDefault();
  });
  map.addEventListener("pointerdown", (event) => ([grabbed, dragged] = [place(event), 0]));
  map.addEventListener("pointermove", (event) => {
    if (!event.buttons || !grabbed) return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    move(grabbed.x - place(event).x, grabbed.y - place(event).y);
  });
  map.addEventListener("dragstart", (event) => event.preventDefault());
  map.addEventListener("click", (event) => dragged > DRAG_PIXELS && event.preventDefault());
  map.addEventListener("pointerover", (event) => {
    const dot = event.target.closest("a");
    if (!dot) return;
    document.querySelector("#pointed b").textContent = dot.dataset.value;
    document.querySelector("#pointed span").textContent = dot.dataset.text;
  });
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
}

document.querySelectorAll(".map svg").forEach(enliven);
