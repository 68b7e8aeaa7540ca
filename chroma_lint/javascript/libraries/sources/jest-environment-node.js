// What an environment puts on `this.global` is copied into the test file's world once its set-up has run.
export class TestEnvironment {
  constructor() {
    this.global = { process: { env: {} } };
    this.global.global = this.global;
  }
  async setup() {}
  async teardown() {}
}

export default TestEnvironment;
