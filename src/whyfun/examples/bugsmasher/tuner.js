// The adaptive mode: measure the player as the study does, and let the model choose a step.

import { entropy } from "./tiles.js";

const RETUNES_A_GAME = 9;

/** The study's nine telemetry features, from events that span `share` of a whole game. */
export function measure(events, share) {
  const of = (type, field) =>
    events.filter((event) => event.type === type).map((event) => event[field]);
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = (values, middle = mean(values)) =>
    mean(values.map((value) => (value - middle) ** 2));
  const [responses, tiles] = [of("smash", "response"), of("press", "tile")];
  return {
    score: responses.length / of("bug", "tile").length,
    presses: tiles.length / share,
    response_mean: mean(responses),
    response_variance: variance(responses),
    distance_mean: mean(of("press", "distance")),
    distance_variance: variance(of("press", "distance")),
    pressure_mean: mean(of("press", "pressure")),
    pressure_variance: variance(of("press", "pressure")),
    // A few presses cannot show a whole game's entropy, and the model copes with a missing value.
    tile_entropy: share >= 0.5 && tiles.length ? entropy(tiles) : NaN,
  };
}

export class Tuner {
  #model;
  #events = [];
  #lastLook = 0;
  /** What was played under each of the settings so far. */
  #stints = new Map();

  constructor(model) {
    this.#model = model;
  }

  hear(type, fields) {
    this.#events.push({ type, ...fields });
  }

  /** The next settings if it is time for another look, and otherwise undefined. */
  look({ settings, seconds, state }) {
    const share = (state.time - this.#lastLook) / seconds;
    if (share < 1 / RETUNES_A_GAME) return undefined;
    this.#lastLook = state.time;
    const key = `${settings.speed} ${settings.spread}`;
    const stint = this.#stints.get(key) ?? { settings, events: [], share: 0 };
    stint.events.push(...this.#events.splice(0));
    stint.share += share;
    this.#stints.set(key, stint);
    return { ...settings, ...this.#model.adapt({ ...settings, ...this.#expected(settings) }) };
  }

  /**
   * The telemetry that this player should show under some settings. It draws on every stint, since
   * the last ten seconds alone are noisy enough to send the settings to and fro.
   */
  #expected(settings) {
    const stints = [...this.#stints.values()].map((stint) => ({
      share: stint.share,
      own: this.#model.correct({ ...stint.settings, ...measure(stint.events, stint.share) }),
    }));
    const names = Object.keys(measure([], 1));
    const lessShift = this.#model.correct({
      ...settings,
      ...Object.fromEntries(names.map((name) => [name, 0])),
    });
    const expected = names.map((name) => {
      const known = stints.filter(({ own }) => Number.isFinite(own[name]));
      const total = known.reduce((sum, { own, share }) => sum + own[name] * share, 0);
      return [name, total / known.reduce((sum, { share }) => sum + share, 0) - lessShift[name]];
    });
    return Object.fromEntries(expected);
  }
}
