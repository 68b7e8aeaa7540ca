"""What a suite does with stubs: which code to follow, the runs, and what they watch."""
