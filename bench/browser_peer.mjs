// Playwright, used as its manual says. A line of JSON asks for a step, and one comes back with the
// snapshot and the seconds that the step took here, so the pipe costs Playwright nothing.
//
// usage: node browser_peer.mjs FOLDER_WITH_NODE_MODULES LAUNCH_OPTIONS
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [home, launchOptions] = process.argv.slice(2);
const { chromium } = createRequire(`${home}/`)("playwright-core");
const browser = await chromium.launch(JSON.parse(launchOptions));
let page;

for await (const line of createInterface({ input: process.stdin })) {
  const { url, role, name } = JSON.parse(line);
  // Closing the last context is not counted.
  if (url) await page?.context().close();
  const start = performance.now();
  if (url) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
    page = await context.newPage();
    await page.goto(url);
  } else {
    await page.getByRole(role, { name }).click();
  }
  const text = await page.ariaSnapshot();
  console.log(JSON.stringify({ text, seconds: (performance.now() - start) / 1000 }));
}
await browser.close();
