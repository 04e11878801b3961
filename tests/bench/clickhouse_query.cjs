// Runs a query in ClickHouse, which the npm package chdb embeds, and prints its rows as TSV.
// With --report-time, runs it again and prints the seconds of that second run to stderr, which
// excludes starting Node.js, loading the library and initializing the engine.
const { parseArgs } = require("node:util");
const chdb = require("chdb");

const { values, positionals } = parseArgs({
    options: { "report-time": { type: "boolean" } },
    allowPositionals: true,
});
const [query] = positionals;

process.stdout.write(chdb.query(query, "TSVRaw"));
if (values["report-time"]) {
    const start = performance.now();
    chdb.query(query, "TSVRaw");
    process.stderr.write(`${(performance.now() - start) / 1000}\n`);
}
