export function promisify(original) {
  if (original === setTimeout) return (delay, value) => new Promise((resolve) => setTimeout(resolve, delay, value));
  return function (...values) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (error, result) => (error ? reject(error) : resolve(result)));
    });
  };
}

export function inherits(child, parent) {
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

export function deprecate(original) {
  return original;
}
