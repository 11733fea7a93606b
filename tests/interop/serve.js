// Listens on a free loopback port, and prints the address for the test to read.
module.exports = function serve(app) {
  const server = app.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
};
