// whyfun for browser games: record a playtest with `Playtest`, and tune the game with `Model`.
// One file with no dependencies, under the MIT licence. Loading it has no side effects.
// @ts-check

/** @typedef {boolean | number | string} Value */
/** @typedef {Record<string, Value>} Settings A value for every parameter. */
/** @typedef {Record<string, unknown>} Row Parameters, traits and telemetry by name. */

// ---------------------------------------------------------------------------------------------
// The model. Inside, a row is an array of codes: the number, a level's place, or NaN if missing.

const MODEL_FORMAT = 1;

/**
 * A fitted model. In a row, a value that is absent, null, NaN or not one of the feature's levels
 * stands for the playtest's average, and a number is clamped to the tested range.
 *
 * @example
 * const model = new Model(await (await fetch("model.json")).json());
 * settings = model.adapt({ ...settings, response_mean: 0.41 });
 */
export class Model {
  /** @type {Feature[]} */ #features;
  /** @type {Feature[]} */ #parameters;
  /** @type {{feature: Feature, terms: Terms}[]} */ #corrections;
  /** @type {Map<string, Outcome>} */ #outcomes;
  /** @type {Outcome[]} */ #goals;
  /** @type {Search} */ #search;

  /** @param {any} parsed The parsed contents of model.json. */
  constructor(parsed) {
    if (typeof parsed?.format === "number" && parsed.format > MODEL_FORMAT) {
      throw new Error(
        `The model has format ${parsed.format}, and this whyfun reads format ${MODEL_FORMAT}. ` +
          "Update whyfun.",
      );
    }
    try {
      check(parsed?.format === MODEL_FORMAT, "it has no format number");
      const specs = entries(parsed.features, "features");
      const features = new Map(specs.map(([name, spec], i) => [name, new Feature(name, i, spec)]));
      this.#features = [...features.values()];
      this.#parameters = this.#features.filter((feature) => feature.parameter);
      this.#corrections = this.#features.flatMap((feature) => {
        const { correction } = parsed.features[feature.name];
        return correction && !feature.levels ? { feature, terms: new Terms(correction, features) } : [];
      });
      this.#outcomes = new Map(
        entries(parsed.outcomes, "outcomes").map(([name, spec]) => [name, new Outcome(name, spec, features)]),
      );
      this.#goals = [...this.#outcomes.values()].filter((outcome) => outcome.hasGoal);
      const variants = (parsed.variants ?? []).map((/** @type {Row} */ variant) =>
        this.#features.map((feature) => (feature.parameter ? feature.encode(variant[feature.name]) : NaN)),
      );
      this.#search = new Search((codes) => this.#worth(codes), this.#parameters, variants);
    } catch (cause) {
      throw new Error(
        `The model is damaged (${/** @type {Error} */ (cause).message}). ` +
          "Use the model.json that `whyfun analyze` writes.",
        { cause },
      );
    }
  }

  /**
   * The expected value, the expected level counted from 0, or for pairs the utility.
   * Telemetry is taken as the player's own: pass what one game measured through `correct`.
   * @param {Row} row
   * @param {string} [outcome] May be left out if the model has only one.
   * @returns {number}
   */
  predict(row, outcome) {
    return this.#outcome(outcome).predict(this.#encode(row));
  }

  /**
   * The slope of `predict` by each numeric feature; 0 where missing or beyond its bounds.
   * @param {Row} row
   * @param {string} [outcome]
   * @returns {Record<string, number>}
   */
  gradient(row, outcome) {
    const chosen = this.#outcome(outcome);
    const codes = this.#encode(row);
    const numeric = this.#features.filter((feature) => !feature.levels);
    return Object.fromEntries(numeric.map((feature) => [feature.name, chosen.slope(codes, feature)]));
  }

  /**
   * How well a row meets all the study's goals. Telemetry is taken as by `predict`.
   * @param {Row} row
   * @returns {number}
   */
  worth(row) {
    return this.#worth(this.#encode(row));
  }

  /**
   * A copy of the row, with the effect of its settings taken out of its telemetry.
   * @param {Row} row
   * @returns {Row}
   */
  correct(row) {
    const codes = this.#corrected(row);
    const own = this.#corrections.map(({ feature }) => [feature.name, codes[feature.index]]);
    return { ...row, ...Object.fromEntries(own.filter(([, value]) => !Number.isNaN(value))) };
  }

  /**
   * Every parameter's best value for a player; without a row, for the average player.
   * Telemetry is corrected for the settings in the row. A parameter for which there is no
   * evidence keeps its value in the row, or else its default.
   * @param {Row} [row]
   * @returns {Settings}
   */
  best(row = {}) {
    return this.#settings(this.#search.best(this.#current(row)));
  }

  /**
   * Every parameter's value after one step uphill from the settings in the row. Otherwise as `best`.
   * @param {Row} row
   * @param {number} [step] The share of its range that a number may move. A level moves to a neighbour.
   * @returns {Settings}
   */
  adapt(row, step = 0.1) {
    check(step > 0 && step <= 1, `The step is a share of a range, above 0 and up to 1, not ${step}.`);
    return this.#settings(this.#search.step(this.#current(row), step));
  }

  /** @param {string} [name] */
  #outcome(name) {
    const only = name == null && this.#outcomes.size === 1;
    const outcome = only ? this.#outcomes.values().next().value : this.#outcomes.get(name ?? "");
    if (outcome) return outcome;
    const problem = name == null ? "Name an outcome" : `The model has no outcome '${name}'`;
    throw new Error(`${problem}. Choose from: ${[...this.#outcomes.keys()].join(", ")}.`);
  }

  /** @param {number[]} codes */
  #worth(codes) {
    let total = 0;
    for (const goal of this.#goals) total += goal.worth(codes);
    return total;
  }

  /** @param {Row} row */
  #encode(row) {
    return this.#features.map((feature) => feature.encode(row[feature.name]));
  }

  /** @param {Row} row */
  #corrected(row) {
    const measured = this.#encode(row);
    const codes = [...measured];
    for (const { feature, terms } of this.#corrections) codes[feature.index] -= terms.total(measured);
    return codes;
  }

  /** @param {Row} row */
  #current(row) {
    const codes = this.#corrected(row);
    for (const { index, fallback } of this.#parameters) {
      if (Number.isNaN(codes[index])) codes[index] = fallback;
    }
    return codes;
  }

  /** @param {number[]} codes */
  #settings(codes) {
    return Object.fromEntries(this.#parameters.map((p) => [p.name, p.decode(codes[p.index])]));
  }
}

class Feature {
  /** @type {Map<unknown, number>} */ #places = new Map();

  /** @param {string} name @param {number} index @param {any} spec */
  constructor(name, index, spec) {
    this.name = name;
    this.index = index;
    /** @type {Value[] | null} */
    this.levels = spec.levels?.length ? spec.levels : null;
    this.ordered = spec.ordered !== false;
    this.integer = spec.integer === true;
    const bounds = this.levels ? [0, this.levels.length - 1] : [spec.low, spec.high];
    [this.low, this.high] = numbers(bounds, `the bounds of '${name}'`);
    check(this.low <= this.high, `the bounds of '${name}' are reversed`);
    this.levels?.forEach((level, place) => {
      for (const key of [toNumber(level), typeof level === "string" ? level.trim().toLowerCase() : NaN]) {
        if (!Number.isNaN(key) && !this.#places.has(key)) this.#places.set(key, place);
      }
    });
    check(spec.role !== undefined, "'role' is missing");
    this.parameter = spec.role === "parameter";
    this.adjustable = this.parameter && spec.adjustable === true;
    this.fallback = this.encode(spec.default);
    check(!this.parameter || !Number.isNaN(this.fallback), `'${name}' has no valid default`);
  }

  /** @param {unknown} value */
  encode(value) {
    if (!this.levels) return toNumber(value);
    const spelled = typeof value === "string" ? this.#places.get(value.trim().toLowerCase()) : undefined;
    return spelled ?? this.#places.get(toNumber(value)) ?? NaN;
  }

  /** @param {number} code */
  decode(code) {
    return this.levels ? this.levels[code] : code;
  }
}

/** One feature's table, as a run of cubics with four coefficients each. A level's is a constant. */
class Factor {
  /** @param {Feature} feature @param {unknown} entries */
  constructor(feature, entries) {
    const table = numbers(entries, `a table for '${feature.name}'`);
    const fits = feature.levels ? table.length === feature.levels.length : table.length >= 2;
    check(fits, `a table for '${feature.name}' has the wrong length`);
    this.feature = feature;
    this.scale = feature.levels ? 1 : (table.length - 1) / (feature.high - feature.low || 1);
    this.pieces = Float64Array.from(feature.levels ? table.flatMap((y) => [y, 0, 0, 0]) : cubics(table));
  }

  /** @param {number[]} codes @param {boolean} asSlope */
  at(codes, asSlope) {
    const { index, low, high } = this.feature;
    if (Number.isNaN(codes[index])) return 0;
    const along = (clamp(codes[index], low, high) - low) * this.scale;
    const piece = Math.min(Math.floor(along), this.pieces.length / 4 - 1);
    const c = this.pieces, i = 4 * piece, t = along - piece;
    if (asSlope) return (c[i + 1] + t * (2 * c[i + 2] + t * 3 * c[i + 3])) * this.scale;
    return c[i] + t * (c[i + 1] + t * (c[i + 2] + t * c[i + 3]));
  }
}

class Terms {
  /** @param {any[]} terms @param {Map<string, Feature>} features */
  constructor(terms, features) {
    this.terms = terms.map((term) =>
      entries(term, "a term").map(([name, table]) => {
        const feature = features.get(name);
        check(feature, `'${name}' is missing`);
        return new Factor(feature, table);
      }),
    );
    check(this.terms.every((term) => term.length), "a term has no factor");
  }

  /** @param {number[]} codes */
  total(codes) {
    let total = 0;
    for (const term of this.terms) {
      let product = 1;
      for (const factor of term) product *= factor.at(codes, false);
      total += product;
    }
    return total;
  }

  /** @param {number[]} codes @param {Feature} feature */
  slope(codes, feature) {
    if (!(codes[feature.index] >= feature.low && codes[feature.index] <= feature.high)) return 0;
    return this.terms
      .filter((term) => term.some((factor) => factor.feature === feature))
      .map((term) => term.reduce((product, f) => product * f.at(codes, f.feature === feature), 1))
      .reduce((total, product) => total + product, 0);
  }
}

class Outcome {
  /** @param {string} name @param {any} spec @param {Map<string, Feature>} features */
  constructor(name, spec, features) {
    this.terms = new Terms(spec.terms, features);
    this.linked = spec.link !== null;
    const link = this.linked ? spec.link : { base: 0, cuts: [0], steps: [1] };
    [this.intercept, this.base] = numbers([spec.intercept, link.base], `the intercept and base of '${name}'`);
    this.cuts = numbers(link.cuts, `the cuts of '${name}'`);
    this.steps = numbers(link.steps, `the steps of '${name}'`);
    this.hasGoal = spec.worth !== null;
    this.weights = this.hasGoal ? numbers(spec.worth, `the worth of '${name}'`) : this.steps;
    check(
      this.cuts.length === this.steps.length && this.cuts.length === this.weights.length,
      `'${name}' needs a step and a worth for each cut`,
    );
  }

  /** @param {number[]} codes */
  predict(codes) {
    return this.base + this.#weigh(codes, this.steps, this.linked ? sigmoid : (x) => x);
  }

  /** @param {number[]} codes */
  worth(codes) {
    return this.#weigh(codes, this.weights, this.linked ? sigmoid : (x) => x);
  }

  /** @param {number[]} codes @param {Feature} feature */
  slope(codes, feature) {
    const steepness = this.linked ? this.#weigh(codes, this.steps, (x) => sigmoid(x) * sigmoid(-x)) : 1;
    return steepness * this.terms.slope(codes, feature);
  }

  /** @param {number[]} codes @param {number[]} weights @param {(above: number) => number} curve */
  #weigh(codes, weights, curve) {
    const latent = this.intercept + this.terms.total(codes);
    let total = 0;
    for (let k = 0; k < weights.length; k++) total += weights[k] * curve(latent - this.cuts[k]);
    return total;
  }
}

// Python and C# try the same settings in the same order, so that all three choose alike.
const NOISE = 1e-12; // A smaller gain is rounding error, which differs between languages.
const STARTS = 12;
const MAX_SWEEPS = 20;
const REFINEMENTS = [0.05, 0.005, 0.0005];

/** Coordinate ascent, or a choice among variants. */
class Search {
  /** @param {(codes: number[]) => number} worth @param {Feature[]} parameters @param {number[][]} variants */
  constructor(worth, parameters, variants) {
    this.worth = worth;
    this.parameters = parameters;
    this.adjustable = parameters.filter((p) => p.adjustable).sort((a, b) => (a.name < b.name ? -1 : 1));
    this.variants = variants;
  }

  /** @param {number[]} current */
  best(current) {
    if (this.variants.length) {
      const winner = firstBest(this.#games(current), this.worth);
      return this.#adjusts(winner, current) ? winner : current;
    }
    // Parameters that interact can trap one climb, so several start from scattered settings.
    const home = this.#withinBounds(current);
    const points = Array.from({ length: STARTS }, () => [...home]);
    let scatter = 1;
    for (const point of points.slice(1)) {
      for (const parameter of this.adjustable) {
        scatter = (scatter * 48271) % 2147483647;
        const options = everywhere(parameter);
        point[parameter.index] = options[scatter % options.length];
      }
    }
    for (const point of points) this.#climb(point, null);
    const summit = firstBest(points, this.worth);
    for (const reach of REFINEMENTS) this.#climb(summit, reach);
    // A scattered start may have moved a parameter that is nothing to this player.
    for (const { index } of this.adjustable) this.#choose(summit, index, [home[index], summit[index]]);
    return summit;
  }

  /** @param {number[]} current @param {number} reach */
  step(current, reach) {
    if (this.variants.length) {
      const bar = this.worth(current) + NOISE;
      const games = this.#games(current).filter((g) => this.worth(g) > bar && this.#adjusts(g, current));
      return games.length ? firstBest(games, (game) => -this.#distance(game, current)) : current;
    }
    const point = this.#withinBounds(current);
    this.#sweep(point, reach);
    return point;
  }

  /** @param {number[]} point @param {number | null} reach */
  #climb(point, reach) {
    for (let sweeps = 0; sweeps < MAX_SWEEPS; sweeps++) if (!this.#sweep(point, reach)) return;
  }

  /**
   * Move each parameter in turn to its best option. True if anything moved.
   * @param {number[]} point @param {number | null} reach
   */
  #sweep(point, reach) {
    let moved = false;
    for (const parameter of this.adjustable) {
      const at = point[parameter.index];
      const options = reach === null ? everywhere(parameter) : nearby(parameter, at, reach);
      this.#choose(point, parameter.index, [at, ...options]);
      moved ||= point[parameter.index] !== at;
    }
    return moved;
  }

  /** @param {number[]} point @param {number} index @param {number[]} options The first wins ties. */
  #choose(point, index, options) {
    point[index] = firstBest(options, (option) => {
      point[index] = option;
      return this.worth(point);
    });
  }

  /** @param {number[]} current */
  #withinBounds(current) {
    const point = [...current];
    for (const { index, low, high } of this.adjustable) point[index] = clamp(point[index], low, high);
    return point;
  }

  /** Every variant, as this player would play it. @param {number[]} current */
  #games(current) {
    return this.variants.map((variant) => variant.map((code, i) => (Number.isNaN(code) ? current[i] : code)));
  }

  /** @param {number[]} game @param {number[]} current */
  #adjusts(game, current) {
    return this.adjustable.some(({ index }) => game[index] !== current[index]);
  }

  /** @param {number[]} game @param {number[]} current */
  #distance(game, current) {
    return this.parameters.reduce((distance, { index, low, high, ordered }) => {
      const gap = Math.abs(game[index] - current[index]);
      return distance + Math.min(ordered ? gap / (high - low || 1) : gap, 1);
    }, 0);
  }
}

/** @template T @param {T[]} items @param {(item: T) => number} score */
function firstBest(items, score) {
  const scores = items.map(score);
  const bar = scores.reduce((a, b) => Math.max(a, b)) - NOISE;
  return items[scores.findIndex((value) => value >= bar)];
}

/** @param {Feature} parameter */
function everywhere(parameter) {
  const { levels, low, high } = parameter;
  return levels ? [...levels.keys()] : spread(parameter, (low + high) / 2, (high - low) / 2);
}

/**
 * Options within `reach` (a share of the range) of a value, or the neighbouring levels.
 * @param {Feature} parameter @param {number} at @param {number} reach
 */
function nearby(parameter, at, reach) {
  const { levels, low, high, ordered, integer } = parameter;
  if (!ordered) return everywhere(parameter);
  if (levels) return [Math.max(at - 1, low), Math.min(at + 1, high)];
  const width = reach * (high - low);
  return spread(parameter, at, integer ? Math.max(1, Math.floor(width)) : width);
}

/** @param {Feature} parameter @param {number} middle @param {number} width */
function spread({ low, high, integer }, middle, width) {
  return Array.from({ length: 21 }, (_, k) => {
    const value = middle + width * ((k - 10) / 10);
    return integer ? clamp(Math.floor(value + 0.5), Math.ceil(low), Math.floor(high)) : clamp(value, low, high);
  });
}

/** The Catmull-Rom cubic between each two entries, constant term first. @param {number[]} table */
function cubics(table) {
  const last = table.length - 1;
  const padded = [2 * table[0] - table[1], ...table, 2 * table[last] - table[last - 1]];
  const slopes = table.map((_, i) => (padded[i + 2] - padded[i]) / 2);
  return table.slice(0, -1).flatMap((start, i) => {
    const [rise, leaving, arriving] = [table[i + 1] - start, slopes[i], slopes[i + 1]];
    return [start, leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise];
  });
}

/** @param {unknown} value */
function toNumber(value) {
  if (typeof value === "number") return value;
  if (typeof value === "boolean" || typeof value === "bigint") return Number(value);
  if (typeof value !== "string") return NaN;
  const text = value.trim().toLowerCase();
  if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/.test(text)) return Number(text);
  return text === "true" ? 1 : text === "false" ? 0 : NaN;
}

/** @param {unknown} values @param {string} what @returns {number[]} */
function numbers(values, what) {
  check(Array.isArray(values) && values.every(Number.isFinite), `${what} must be numbers`);
  return [...values];
}

/** @param {unknown} object @param {string} what @returns {[string, any][]} */
function entries(object, what) {
  check(object && typeof object === "object" && !Array.isArray(object), `${what} must be an object`);
  return Object.entries(object);
}

/** @param {unknown} condition @param {string} problem @returns {asserts condition} */
function check(condition, problem) {
  if (!condition) throw new Error(problem);
}

/** @param {number} x */
function sigmoid(x) {
  return 1 / (1 + Math.exp(-x));
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
