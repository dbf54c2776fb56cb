"""Random numbers whose whole state is one 64-bit integer, held in a register."""

import numpy as np

from whyfun.learners.forest.machine import Pointer, part


@part
def advance(state: int) -> int:
    """Knuth's linear congruential generator. Only its high bits are fit for use."""
    return state * 6364136223846793005 + 1442695040888963407


@part
def below(state: int, bound: int) -> int:
    """A number from 0 to `bound` - 1."""
    return ((state >> 32) & 0xFFFFFFFF) * bound >> 32


@part
def scramble(seed: int) -> int:
    """A state unrelated to those of neighbouring seeds, by SplitMix64's finaliser."""
    bits = np.uint64(advance(seed))
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


@part
def deal(deck: Pointer, dealt: int, size: int, state: int) -> int:
    """Draw one of `deck[dealt:size]`, and move it to `deck[dealt]`."""
    drawn = dealt + below(state, size - dealt)
    card: int = deck[drawn]
    deck[drawn] = deck[dealt]
    deck[dealt] = card
    return card
