"""The Bug-Smasher paper's protocol for pairs; docs/methods-pairs.md describes it."""
