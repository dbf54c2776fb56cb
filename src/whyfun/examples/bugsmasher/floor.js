// The floor on the page: tiles, bugs and splashes.

import { SIDE, TILES } from "./tiles.js";

const HUES = [45, 95, 160, 195, 275, 25];
const DROPS = 9;

export class Floor {
  #tiles;
  /** Called with a tile and the pointer's pressure. */
  onPress = null;

  constructor(element) {
    this.#tiles = Array.from({ length: TILES }, (_, index) => {
      const tile = add(element, "tile");
      tile.classList.toggle("dark", (index + Math.floor(index / SIDE)) % 2 === 1);
      // Browsers give 0.5 for a device without a sensor, except some that give 0.
      tile.addEventListener("pointerdown", (event) => this.onPress?.(index, event.pressure || 0.5));
      return tile;
    });
    element.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** Draw one of the game's events. */
  show(type, index) {
    const tile = this.#tiles[index];
    if (type === "bug") this.#light(tile);
    if (type === "press") vanish(add(tile, "ring"), { scale: 1.15 }, 250);
    if (type === "escape") this.#darken(tile, { scale: 0 });
    if (type === "smash") this.#splash(tile);
  }

  clear() {
    for (const tile of this.#tiles) this.#darken(tile, { scale: 0 });
  }

  #light(tile) {
    this.#darken(tile, {});
    tile.style.setProperty("--hue", HUES[Math.floor(Math.random() * HUES.length)]);
    add(tile, "bug").style.rotate = `${Math.random() * 120 - 60}deg`;
    tile.classList.add("lit");
  }

  #darken(tile, exit) {
    tile.classList.remove("lit");
    for (const bug of tile.querySelectorAll(".bug")) vanish(bug, exit, 200);
  }

  #splash(tile) {
    this.#darken(tile, { scale: "1.6 0.3" });
    const splat = add(tile, "splat");
    splat.style.rotate = `${Math.random()}turn`;
    vanish(splat, { scale: 1.5 }, 700);
    for (let i = 0; i < DROPS; i++) {
      const angle = (2 * Math.PI * (i + Math.random())) / DROPS;
      const reach = 450 + 450 * Math.random();
      const translate = `${reach * Math.cos(angle)}% ${reach * Math.sin(angle)}%`;
      vanish(add(tile, "drop"), { translate, scale: 0.4 }, 500);
    }
  }
}

function add(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className }));
}

function vanish(element, ending, duration) {
  const fade = element.animate(
    { ...ending, opacity: 0 },
    { duration, easing: "ease-out", fill: "forwards" },
  );
  fade.onfinish = () => element.remove();
}
