//! The agents that act in a Firedrill episode
