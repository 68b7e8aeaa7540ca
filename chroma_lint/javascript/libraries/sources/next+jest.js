module.exports = () => (config) => config;
