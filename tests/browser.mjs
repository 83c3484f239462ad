// Lets tests/browser.py drive a browser. Each line that it reads is the body of an async function, as a JSON
// string, and each that it writes has that function's result and what the page has done wrong meanwhile.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { chromium, firefox } = createRequire(new URL("../.deps/npm/", import.meta.url))("playwright-1.63");
const AsyncFunction = (async () => {}).constructor;

// Neither may reach the network, for the page or for itself. Debian's Firefox is driven through WebDriver BiDi.
const [name, executablePath] = process.argv.slice(2);
const browser = await (name === "firefox"
  ? firefox.launch({
      executablePath,
      channel: "moz-firefox",
      env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1", MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
      firefoxUserPrefs: { "network.dns.disabled": true },
    })
  : chromium.launch({
      executablePath,
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
    }));
const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true });
page.setDefaultTimeout(30000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => faults.push(`console: ${message.text()}`));
page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => {
  const isOwn = request.isNavigationRequest() ? /^(file|about):/ : /^data:/;
  if (!isOwn.test(request.url())) faults.push(`request: ${request.url()}`);
});

for await (const line of createInterface({ input: process.stdin })) {
  const value = await AsyncFunction(
    "page",
    JSON.parse(line),
  )(page).catch((error) => void faults.push(error.stack));
  console.log(JSON.stringify({ value: value ?? null, faults: faults.splice(0) }));
}
await browser.close();
