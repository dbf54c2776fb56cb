"""The Heartbot thesis's protocol for ratings; docs/methods-ratings.md describes it."""
