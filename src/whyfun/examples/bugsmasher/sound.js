// Synthesised sounds. A streak climbs a pentatonic scale, so that playing well makes a tune.

const PENTATONIC = [0, 2, 4, 7, 9, 12, 14, 16, 19, 21];

export class Sound {
  on = true;
  #audio;

  smash(streak) {
    this.#note(PENTATONIC[(streak - 1) % PENTATONIC.length], 0, 0.22);
    this.#note(-24, 0, 0.09);
  }

  count(last) {
    this.#note(last ? 12 : 0, 0, last ? 0.3 : 0.12);
  }

  fanfare() {
    [0, 4, 7, 12].forEach((semitones, i) => this.#note(semitones, 0.09 * i, 0.35));
  }

  #note(semitones, delay, seconds) {
    if (!this.on) return;
    const audio = (this.#audio ??= new AudioContext());
    if (audio.state === "suspended") audio.resume();
    const start = audio.currentTime + delay;
    const tone = new OscillatorNode(audio, {
      type: "triangle",
      frequency: 392 * 2 ** (semitones / 12),
    });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.15, start).exponentialRampToValueAtTime(0.001, start + seconds);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + seconds);
  }
}
