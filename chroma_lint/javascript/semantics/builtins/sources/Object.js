export const statics = {
  fromEntries(entries) {
    const result = {};
    for (const [key, value] of entries) result[key] = value;
    return result;
  },
  groupBy(elements, callback) {
    const result = Object.create(null);
    [...elements].forEach((element, index) => (result[callback(element, index)] ??= []).push(element));
    return result;
  },
  defineProperties(target, descriptors) {
    for (const key of Reflect.ownKeys(descriptors)) Object.defineProperty(target, key, descriptors[key]);
    return target;
  },
  getOwnPropertyDescriptors(target) {
    const result = {};
    for (const key of Reflect.ownKeys(target)) result[key] = Object.getOwnPropertyDescriptor(target, key);
    return result;
  },
};

export const methods = {
  __defineGetter__(key, get) {
    Object.defineProperty(this, key, { get, enumerable: true, configurable: true });
  },
  __defineSetter__(key, set) {
    Object.defineProperty(this, key, { set, enumerable: true, configurable: true });
  },
  get __proto__() {
    return Object.getPrototypeOf(this);
  },
  set __proto__(prototype) {
    Object.setPrototypeOf(this, prototype);
  },
};
