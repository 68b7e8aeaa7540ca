export const methods = {
  get size() {
    return [...this.keys()].length;
  },
  forEach(callback, self) {
    for (const [key, value] of this.entries()) callback.call(self, value, key, this);
  },
};
