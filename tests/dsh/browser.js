// Drives Chromium for the tests in tests/cli/dsh: one JSON list a line in, one JSON line out.

import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

const [tools, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/dsh/`)('playwright-core');
const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
const browser = await chromium.launch({ executablePath, args });
const faults = [];
let page;

const card = () => page.locator('.sxb');
const shown = (locator) => locator.filter({ visible: true }).last();
const commands = {
  async open(url, locale, colorScheme) {
    await page?.close();
    page = await browser.newPage({ locale, colorScheme, viewport: { width: 1100, height: 860 }, deviceScaleFactor: 1.5 });
    page.setDefaultTimeout(120_000);
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('request', (request) => /^(http:\/\/127\.0\.0\.1|data:|blob:)/.test(request.url()) || faults.push(request.url()));
    // DSH greets a new user, at a moment of its own choosing.
    const greeting = page.getByRole('button', { name: /^(Continue|继续)$/ });
    await page.addLocatorHandler(greeting, () => greeting.click());
    await page.goto(url);
    await page.getByRole('button', { name: /^(Settings|设置)$/ }).click();
    await commands.press('SearXNG');
  },
  press: (name) => shown(page.getByRole('button', { name, exact: true })).click(),
  unfold: (name) => card().getByRole('heading', { name, exact: true }).click(),
  tick: (name) => shown(page.getByLabel(name, { exact: true })).click(),
  fill: (name, value) => shown(card().getByLabel(name, { exact: true })).fill(value),
  choose: (label) => card().locator('select').selectOption({ label }),
  see: (text) => shown(page.getByText(text)).waitFor(),
  count: (selector) => page.locator(selector).count(),
  html: () => card().innerHTML(),
  async shoot(path) {
    await card().locator('h2').scrollIntoViewIfNeeded();
    await page.getByRole('dialog').first().screenshot({ path, animations: 'disabled' });
  },
  faults: () => faults,
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: await commands[name](...values) }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error}\n${faults.join('\n')}\n${await page?.locator('body').innerText()}` }));
  }
}
await browser.close();
