"""Vitest, Jest, Playwright, Mocha and `node --test`: what runs, and in which order."""
