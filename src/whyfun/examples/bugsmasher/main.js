// Bug-Smasher's two modes. Every call to whyfun is here or in tuner.js.

import { Model, Playtest } from "../whyfun.mjs";
import { ask, heraldChange, part, play } from "./stage.js";
import { Tuner } from "./tuner.js";

const DEFAULTS = { speed: 1, spread: 0.66 };
const DIALS = {
  speed: { levels: [0.6, 1, 1.5], up: "faster bugs", down: "slower bugs" },
  spread: { levels: [0.33, 0.66, 1], up: "more scattered", down: "closer together" },
};
const ROUNDS = 2; // The server gives a player's second session the same pair, reversed.

const { seconds, model } = await (await fetch("setup.json")).json();
const playtest = new Playtest(location.origin);

/** A tester's turn: both rounds. The tab remembers it, so that a reload goes on from there. */
async function runPlaytest() {
  sessionStorage.player ??= crypto.getRandomValues(new Uint32Array(3)).join("-");
  playtest.player = sessionStorage.player;
  let round = Number(sessionStorage.round ?? 1);
  while ((await playRound(round)) && round < ROUNDS) {
    sessionStorage.round = ++round;
    if ((await ask("break", "Halfway there", "Two more games, and one more question.")) === "stop")
      break;
  }
  sessionStorage.removeItem("player");
  sessionStorage.removeItem("round");
}

/** One session: a pair of games and the question. True if the player saw it through. */
async function playRound(round) {
  const session = await playtest.start({ defaults: DEFAULTS });
  part("notice").textContent = session.id ? "" : "No server, so this game is just for fun.";
  const title = () => `Game ${2 * round - 1 + session.game} of ${2 * ROUNDS}`;
  let game = await playRecorded(session, title());
  if (game.over && session.game < session.games.length - 1) {
    if ((await ask("break", ...praise(game, "Now another game, to compare."))) === "next") {
      session.progress = undefined;
      session.begin(1);
      game = await playRecorded(session, title());
    }
  }
  // Whoever has seen both games is asked, even after stopping early.
  const compared = session.game === 1;
  const completed = compared && game.over;
  const answers = compared ? { fun: await ask("question") } : {};
  const stored = await session.finish(answers, { completed });
  if (session.id && !stored) showWaiting();
  return completed;
}

/** The server's own pages have sent the player here for one game, and will ask the question. */
async function runHosted() {
  const session = await playtest.start({ defaults: DEFAULTS });
  const ready =
    session.progress ||
    (await ask("break", "Ready?", "Tap the bugs before they scuttle off.")) === "next";
  const completed = ready && (await playRecorded(session, "Bug-Smasher")).over;
  await session.finish({}, { completed });
  location.replace(session.questionnaire);
}

function playRecorded(session, title) {
  return play({
    title,
    settings: session.parameters,
    seconds,
    state: session.progress,
    onEvent: (type, fields) => session.event(type, fields),
    onFrame: (game) => (session.progress = game.state),
  });
}

/** Nothing is recorded here: settings that follow the player would spoil a randomised study. */
async function runAdaptive() {
  const tuner = new Tuner(new Model(model));
  const adjustable = Object.values(model.features).some((feature) => feature.adjustable);
  showTuning(
    DEFAULTS,
    adjustable ? "Watching how you play…" : "This model has no evidence to tune by.",
  );
  const game = await play({
    title: "Tuned to you",
    settings: DEFAULTS,
    seconds,
    onEvent: (type, fields) => tuner.hear(type, fields),
    onFrame: (game) => {
      const next = adjustable && tuner.look(game);
      if (!next) return;
      const changes = Object.entries(DIALS)
        .filter(([name]) => next[name] !== game.settings[name])
        .map(([name, dial]) => (next[name] > game.settings[name] ? dial.up : dial.down));
      showTuning(next, changes.length ? `Retuned: ${changes.join(", ")}` : "This suits you");
      if (changes.length) heraldChange();
      game.retune(next);
    },
  });
  await ask("end", ...praise(game, ""));
  part("tuning").hidden = true;
}

function showTuning(settings, message) {
  part("tuning").hidden = false;
  part("retuned").textContent = message;
  for (const [name, dial] of Object.entries(DIALS)) {
    const reached = dial.levels.filter((level) => level <= settings[name]);
    part(name).style.setProperty("--level", reached.length / dial.levels.length);
  }
}

async function showWaiting() {
  part("notice").textContent = playtest.pending
    ? "Your answer is kept here until the server is back."
    : "The server refused your answer.";
  while (playtest.pending) if (await playtest.flush()) part("notice").textContent = "";
}

function praise({ state }, next) {
  return [`${state.score} smashed!`, `Your best streak was ${state.bestStreak}. ${next}`];
}

part("adaptive").hidden = !model;
part("seconds").textContent = seconds;
if (new URLSearchParams(location.search).has("whyfun_session")) {
  await runHosted();
} else {
  for (;;) {
    part("stage").textContent = "";
    if (!sessionStorage.player && (await ask("title")) === "adaptive") {
      await runAdaptive();
    } else {
      await runPlaytest();
      const heading = playtest.pending ? "That's all" : "Thank you!";
      await ask("end", heading, "The floor is free for the next player.");
    }
  }
}
