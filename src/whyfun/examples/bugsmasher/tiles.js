// The floor's geometry, and where the bugs appear on it.

export const SIDE = 6;
export const TILES = SIDE * SIDE;

/** The distance between two tiles' centres, in tiles. */
export function distance(a, b) {
  return Math.hypot((a % SIDE) - (b % SIDE), Math.floor(a / SIDE) - Math.floor(b / SIDE));
}

/** Shannon's entropy of a list of tiles, in bits. */
export function entropy(tiles) {
  const counts = new Map();
  for (const tile of tiles) counts.set(tile, (counts.get(tile) ?? 0) + 1);
  const shares = [...counts.values()].map((count) => count / tiles.length);
  return shares.reduce((bits, share) => bits - share * Math.log2(share), 0);
}

/**
 * The tiles of a game's bugs, with an entropy as near as can be to `spread` × log 36.
 * They are dealt like cards, since independent draws would miss it by far in a game this short.
 */
export function dealBugs(count, spread) {
  const centre = Math.floor(Math.random() * TILES);
  const ranked = Array.from({ length: TILES }, (_, tile) => [
    distance(tile, centre) + Math.random(),
    tile,
  ]);
  const nest = ranked
    .sort((a, b) => a[0] - b[0])
    .slice(0, Math.ceil(TILES ** spread))
    .map(([, tile]) => tile);
  const miss = (tiles) => Math.abs(entropy(tiles) - spread * Math.log2(TILES));

  // An even deal has too much entropy. Move bugs off the outermost tile for as long as that helps.
  let deal = Array.from({ length: count }, (_, i) => nest[i % nest.length]);
  for (let moved = 0; deal.includes(nest.at(-1)); moved++) {
    const next = [...deal];
    next[deal.indexOf(nest.at(-1))] = nest[moved % (nest.length - 1)];
    if (miss(next) >= miss(deal)) break;
    deal = next;
  }
  return shuffleApart(deal);
}

/** A random order in which no tile comes twice running, so that each bug has a tile to itself. */
function shuffleApart(tiles) {
  const left = [...tiles];
  const order = [];
  while (left.length) {
    const others = left.filter((tile) => tile !== order.at(-1));
    const crowding = others.find((tile) => 2 * left.filter((t) => t === tile).length > left.length);
    const tile = crowding ?? others[Math.floor(Math.random() * others.length)] ?? left[0];
    order.push(...left.splice(left.indexOf(tile), 1));
  }
  return order;
}
