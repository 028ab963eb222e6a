#!/usr/bin/env node
// CommonJS, because loading an ES module starts the thread pool and so fixes its size.
// With the default of four threads, a few hanging DNS lookups would starve the daemons.
process.env.UV_THREADPOOL_SIZE ??= "64";
import("../dist/main.js");
