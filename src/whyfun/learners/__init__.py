"""The models that selectors fit: a forest, support vector machines and preference learners."""
