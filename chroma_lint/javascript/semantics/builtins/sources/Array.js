// The methods of arrays that call back, or that are simplest said in the language itself.

// Array-likes have only a length.
const elements = (source) =>
  typeof source === "object" && !$isUnknown(source) && !source[Symbol.iterator] && !source[Symbol.asyncIterator]
    ? Array(source.length ?? 0).map((_, index) => source[index])
    : source;

export const statics = {
  from(source, callback) {
    const copy = [...elements(source)];
    return callback === undefined ? copy : copy.map(callback);
  },
  async fromAsync(source, callback) {
    const copy = [];
    for await (const element of elements(source)) copy.push(callback ? await callback(element, copy.length) : element);
    return copy;
  },
};

export const methods = {
  forEach(callback, self) {
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) callback(element, (index += 1), this);
  },
  map(callback, self) {
    const result = [];
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) result.push(callback(element, (index += 1), this));
    return result;
  },
  filter(callback, self) {
    const result = [];
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) if (callback(element, (index += 1), this)) result.push(element);
    return result;
  },
  find(callback, self) {
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) if (callback(element, (index += 1), this)) return element;
  },
  findIndex(callback, self) {
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) if (callback(element, (index += 1), this)) return index;
    return -1;
  },
  findLast(callback, self) {
    return this[this.findLastIndex(callback, self)];
  },
  findLastIndex(callback, self) {
    let index = this.length;
    if (self) callback = callback.bind(self);
    for (const element of [...this].reverse()) if (callback(element, (index -= 1), this)) return index;
    return -1;
  },
  some(callback, self) {
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) if (callback(element, (index += 1), this)) return true;
    return false;
  },
  every(callback, self) {
    let index = -1;
    if (self) callback = callback.bind(self);
    for (const element of this) if (!callback(element, (index += 1), this)) return false;
    return true;
  },
  reduce(callback, ...start) {
    const rest = [...start, ...this];
    let total = rest.shift();
    let index = -start.length;
    for (const element of rest) total = callback(total, element, (index += 1), this);
    return total;
  },
  reduceRight(callback, ...start) {
    const reversed = [...this].reverse();
    return reversed.reduce((total, element, index) => callback(total, element, this.length - 1 - index, this), ...start);
  },
  indexOf(wanted, start = 0) {
    return [...this].findIndex((element, index) => element === wanted && index >= (start < 0 ? this.length + start : start));
  },
  lastIndexOf(wanted) {
    return this.findLastIndex((element) => element === wanted);
  },
  copyWithin(target, start, end) {
    const first = target < 0 ? this.length + target : target;
    const copied = this.slice(start, end).slice(0, this.length - first);
    this.splice(first, copied.length, ...copied);
    return this;
  },
  concat(...others) {
    return [this, ...others].flat();
  },
  flat(depth = 1) {
    const result = [];
    for (const element of this) {
      if (depth < 1 || !Array.isArray(element)) result.push(element);
      else result.push(...(depth < 2 || $isUnknown(element) ? element : element.flat(depth - 1)));
    }
    return result;
  },
  flatMap(callback, self) {
    return this.map(callback, self).flat();
  },
  keys() {
    return this.map((_, index) => index).values();
  },
  entries() {
    return this.map((element, index) => [index, element]).values();
  },
  toReversed() {
    return [...this].reverse();
  },
  toSorted(compare) {
    return [...this].sort(compare);
  },
  toSpliced(...how) {
    const copy = [...this];
    copy.splice(...how);
    return copy;
  },
  with(index, value) {
    return this.toSpliced(index, 1, value);
  },
  toString() {
    return this.join();
  },
};
