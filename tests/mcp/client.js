// Lists the tools of a server and makes some calls with an official MCP SDK, then prints what it saw.
// Usage: node client.js 1|2|2-stateless CALLS_AS_JSON (COMMAND ARGUMENT... | URL TOKEN)

const [flavour, calls, command, ...args] = process.argv.slice(2);
const modules =
  flavour === "1"
    ? ["index", "stdio", "streamableHttp"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`)
    : ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"];
const loaded = await Promise.all(modules.map((name) => import(name)));
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign({}, ...loaded);

const requestInit = { headers: { Authorization: `Bearer ${args[0]}` } };
const transport = command.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(command), { requestInit })
  : new StdioClientTransport({ command, args, env: process.env });

const options = flavour === "2-stateless" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
const client = new Client({ name: "test", version: "0" }, options);
const errors = [];
// oxlint-disable-next-line unicorn/prefer-add-event-listener -- The SDK's client is no EventTarget.
client.onerror = (error) => errors.push(error.message);
await client.connect(transport);

// After this, the SDK checks each result against the tool's output schema.
const { tools } = await client.listTools();
const results = [];
for (const given of JSON.parse(calls)) {
  results.push(await client.callTool({ name: given.url || given.urls ? "web_read" : "web_search", arguments: given }));
}
console.log(JSON.stringify({ server: client.getServerVersion(), tools, results, errors }));
await client.close();
