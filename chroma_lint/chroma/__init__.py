"""All that is Chroma's: constructors, wrappers, namespaces and what makes a client safe."""
