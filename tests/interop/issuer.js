// oauth2-mock-server with its defaults, which give tokens for an hour. Prints its address.
const { OAuth2Server } = require("oauth2-mock-server");

async function start() {
  const server = new OAuth2Server();
  await server.issuer.keys.generate("RS256");
  await server.start(0, "127.0.0.1");
  server.issuer.url = `http://127.0.0.1:${server.address().port}`;
  console.log(server.issuer.url);
}

start();
