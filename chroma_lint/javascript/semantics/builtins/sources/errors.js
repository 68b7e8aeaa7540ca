const hidden = (target, key, value) => Object.defineProperty(target, key, { value, writable: true });

export function Error(message, options) {
  const error = new.target ? this : Object.create(Error.prototype);
  if (message !== undefined) hidden(error, "message", `${message}`);
  if (options) hidden(error, "cause", options.cause);
  return error;
}

Error.captureStackTrace = () => {};
Object.defineProperty(Error.prototype, "stack", {
  get: () => `Error${$unknown()}`,
  set(value) {
    hidden(this, "stack", value);
  },
});
hidden(Error.prototype, "name", "Error");
hidden(Error.prototype, "message", "");
hidden(Error.prototype, "toString", function () {
  return this.message ? `${this.name}: ${this.message}` : this.name;
});

export class EvalError extends Error {}
export class RangeError extends Error {}
export class ReferenceError extends Error {}
export class SyntaxError extends Error {}
export class TypeError extends Error {}
export class URIError extends Error {}
export class AggregateError extends Error {
  constructor(errors, message, options) {
    super(message, options);
    hidden(this, "errors", [...errors]);
  }
}

for (const kind of [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, AggregateError]) {
  hidden(kind.prototype, "name", kind.name);
}
