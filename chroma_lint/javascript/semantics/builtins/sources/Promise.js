async function react(promise, onFulfilled, onRejected) {
  let value;
  if (typeof onRejected !== "function") value = await promise;
  else {
    try {
      value = await promise;
    } catch (error) {
      return onRejected(error);
    }
  }
  return onFulfilled ? onFulfilled(value) : value;
}

async function finish(promise, cleanUp) {
  try {
    return await promise;
  } finally {
    await cleanUp();
  }
}

export const methods = {
  then(onFulfilled, onRejected) {
    return $later(this, () => react(this, onFulfilled, onRejected));
  },
  catch(onRejected) {
    return $later(this, () => react(this, undefined, onRejected));
  },
  finally(cleanUp) {
    return $later(this, () => finish(this, cleanUp));
  },
};

async function collect(promises) {
  const values = [];
  for (const promise of promises) values.push(await promise);
  return values;
}

const fulfilled = (value) => ({ status: "fulfilled", value });
const rejected = (reason) => ({ status: "rejected", reason });

export const statics = {
  all(promises) {
    const list = [...promises];
    return $later(list[0], () => collect(list));
  },
  allSettled(promises) {
    return Promise.all([...promises].map((promise) => Promise.resolve(promise).then(fulfilled, rejected)));
  },
  race(promises) {
    const list = [...promises];
    const first = new Promise((resolve, reject) => {
      for (const promise of list) Promise.resolve(promise).then(resolve, reject);
    });
    return $contested(first, list);
  },
  any(promises) {
    const list = [...promises];
    const errors = [];
    const first = new Promise((resolve, reject) => {
      const fail = (error) => errors.push(error) === list.length && reject(new AggregateError(errors));
      for (const promise of list) Promise.resolve(promise).then(resolve, fail);
    });
    return $contested(first, list);
  },
  withResolvers() {
    const result = {};
    result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }));
    return result;
  },
  async try(callback, ...given) {
    return callback(...given);
  },
};
