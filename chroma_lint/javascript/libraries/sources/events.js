class EventEmitter {
  #listeners = new Map();
  on(name, listener) {
    this.#listeners.set(name, [...this.listeners(name), listener]);
    return this;
  }
  addListener(name, listener) {
    return this.on(name, listener);
  }
  prependListener(name, listener) {
    this.#listeners.set(name, [listener, ...this.listeners(name)]);
    return this;
  }
  once(name, listener) {
    const first = (...values) => {
      this.off(name, first);
      listener.apply(this, values);
    };
    first.listener = listener;
    return this.on(name, first);
  }
  off(name, listener) {
    this.#listeners.set(name, this.listeners(name).filter((each) => each !== listener && each.listener !== listener));
    return this;
  }
  removeListener(name, listener) {
    return this.off(name, listener);
  }
  removeAllListeners(name) {
    if (name === undefined) this.#listeners.clear();
    else this.#listeners.delete(name);
    return this;
  }
  listeners(name) {
    return this.#listeners.get(name) ?? [];
  }
  listenerCount(name) {
    return this.listeners(name).length;
  }
  setMaxListeners() {
    return this;
  }
  emit(name, ...values) {
    const listeners = this.listeners(name);
    if (name === "error" && listeners.length === 0) throw values[0];
    for (const listener of listeners) listener.apply(this, values);
    return listeners.length > 0;
  }
  static once(emitter, name) {
    return new Promise((resolve) => emitter.once(name, (...values) => resolve(values)));
  }
}

EventEmitter.EventEmitter = EventEmitter;
module.exports = EventEmitter;
