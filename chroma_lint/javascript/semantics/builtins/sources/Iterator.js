// Iterators have given all their elements already, so their helpers are those of arrays.

export const methods = {
  throw(error) {
    throw error;
  },
  take(count) {
    return [...this].slice(0, count).values();
  },
  drop(count) {
    return [...this].slice(count).values();
  },
};

for (const name of ["map", "filter", "flatMap"]) {
  methods[name] = function (callback) {
    return [...this][name](callback).values();
  };
}
for (const name of ["forEach", "reduce", "find", "some", "every"]) {
  methods[name] = function (...given) {
    return [...this][name](...given);
  };
}
