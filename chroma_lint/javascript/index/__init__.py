"""The census of JavaScript sites, and the files that a JavaScript file may load."""
