// Drives Chromium for the tests in tests/cli/dsh: one JSON list a line in, one JSON line out.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

const [tools, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/dsh/`)('playwright-core');
const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
const browser = await chromium.launch({ executablePath, args });
const API = '**/searxng-bootstrap/api';
const HEIGHT = 860;
const MAX_STOPS = 120;
const MENU_MS = 15_000;
const THEME_FADE_MS = 500;
const faults = [];
/** One tab for each language. */
const tabs = new Map();
let page;

const card = () => page.locator('.sxb');
const shown = (locator) => locator.filter({ visible: true }).last();
// As a pattern, so that the case counts.
const withText = (text) => card().getByText(new RegExp(RegExp.escape(text)));

/** While DSH is still loading, it may close a menu that has just been opened. */
async function openCard(triesLeft = 8) {
  const entry = page.getByRole('button', { name: /^(Settings|设置|Account menu|账号菜单)$/ });
  const section = shown(page.getByRole('button', { name: 'SearXNG', exact: true }));
  const soon = { timeout: MENU_MS };
  try {
    if (!(await section.isVisible())) {
      // DSH 0.2 has Settings in a menu.
      const isMenu = (await entry.getAttribute('aria-haspopup', soon)) === 'menu';
      await entry.press('Enter', soon);
      if (isMenu) await page.getByRole('menuitem', { name: /^(Settings|设置)/ }).press('Enter', soon);
    }
    await section.press('Enter', soon);
  } catch (error) {
    if (triesLeft === 1) throw error;
    await page.keyboard.press('Escape');
    await openCard(triesLeft - 1);
  }
}

const commands = {
  async open(url, locale) {
    const isFirst = tabs.size === 0;
    await tabs.get(locale)?.close();
    page = await browser.newPage({ locale, viewport: { width: 1100, height: HEIGHT }, reducedMotion: 'reduce' });
    tabs.set(locale, page);
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS));
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('request', (request) => /^(http:\/\/127\.0\.0\.1|data:|blob:)/.test(request.url()) || faults.push(request.url()));
    // On a machine with no network, DSH 0.2 would not even try its own loopback server.
    await page.addInitScript(() => Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true }));
    // DSH 0.2 closes Settings when its list of sessions arrives.
    const [sessions] = await Promise.all([page.waitForResponse(/\/api\/session[./]list$/), page.goto(url)]);
    await sessions.finished();
    // DSH greets a new user once. The greeting can come late, and would close an open menu.
    if (isFirst) {
      const greeting = page.getByRole('button', { name: /^(Continue|继续)$/ });
      await greeting.press('Enter');
      await greeting.waitFor({ state: 'hidden' });
    }
    await openCard();
  },
  tab: (locale) => void (page = tabs.get(locale)),
  press: (name) => shown(page.getByRole('button', { name, exact: true })).click(),
  unfold: (name) => card().getByRole('heading', { name, exact: true }).click(),
  tick: (name) => shown(card().getByLabel(name, { exact: true })).click(),
  fill: (name, value) => shown(card().getByLabel(name, { exact: true })).fill(value),
  choose: (label) => card().locator('select', { hasText: label }).selectOption({ label }),
  disconnect: () => page.route(API, (route) => route.abort()).then(() => {}),
  reconnect: () => page.unroute(API),
  key: (name) => page.keyboard.press(name),
  type: (text) => page.keyboard.type(text),
  /** Presses Tab until the focus is on the control whose label begins so. */
  async tabTo(label) {
    for (let presses = 0; presses < MAX_STOPS; presses++) {
      await page.keyboard.press('Tab');
      if ((await page.evaluate(describeFocus))?.label.startsWith(label)) return;
    }
    throw new Error(`Tab does not reach ${label}`);
  },
  /** As on a busy machine, where the event comes after the dialog has been replaced. */
  loseCloseEvent: () => page.evaluate(() => document.addEventListener('close', (event) => event.stopPropagation(), { capture: true, once: true })),
  /** From now on, `watched` gives every text that the card's panel has shown. */
  watch: () =>
    card().evaluate((section) => {
      const texts = (globalThis.watched = new Set());
      new MutationObserver(() => texts.add(section.querySelector('.sxb-panel')?.innerText)).observe(section, { subtree: true, childList: true, characterData: true });
    }),
  watched: () => page.evaluate(() => [...globalThis.watched]),
  /** Waits until the start of the text can be read without scrolling. */
  async inView(text) {
    const isOnTop = (node) => {
      const { left, top } = node.getBoundingClientRect();
      return node.contains(document.elementFromPoint(left + 4, top + 8));
    };
    await page.waitForFunction(isOnTop, await shown(withText(text)).elementHandle());
  },
  /** How many lines each date takes. */
  dateLines: () =>
    card().evaluate((section) => {
      const texts = [...section.querySelectorAll('*')].filter((node) => node.checkVisibility()).flatMap((node) => [...node.childNodes]);
      return texts.filter((node) => node instanceof Text).flatMap((node) =>
        [...node.data.matchAll(/\d{4}-\d\d-\d\d/g)].map(({ 0: date, index }) => {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + date.length);
          return new Set([...range.getClientRects()].map(({ top }) => top)).size;
        }),
      );
    }),
  see: (text) => shown(withText(text)).waitFor(),
  gone: (text) => shown(withText(text)).waitFor({ state: 'detached' }),
  /** Waits until the focus is on what the selector names. */
  focused: (selector) => card().locator(`${selector}:focus`).waitFor(),
  count: (selector) => page.locator(selector).count(),
  text: () => card().innerText(),
  html: () => card().innerHTML(),
  resize: (width) => Promise.all([...tabs.values()].map((tab) => tab.setViewportSize({ width: Number(width), height: HEIGHT }))),
  /** The controls that stick out of the card, and the fields that are too small to type in. */
  misfits: () =>
    card().evaluate((section) => {
      const frame = section.getBoundingClientRect();
      const isMisfit = (control) => {
        const { left, right, width } = control.getBoundingClientRect();
        return left < frame.left - 1 || right > frame.right + 1 || (control.matches('.sxb-input') && width < 120);
      };
      const controls = [...section.querySelectorAll('button, select, table, .sxb-input')];
      return controls.filter((control) => control.checkVisibility() && isMisfit(control)).map((control) => control.outerHTML);
    }),
  /** What axe finds serious in the card, in both themes. */
  async axe() {
    await page.evaluate(readFileSync(`${tools}/axe/node_modules/axe-core/axe.min.js`, 'utf8'));
    const found = [];
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(THEME_FADE_MS);
      const { violations } = await page.evaluate(() => globalThis.axe.run('.sxb'));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      found.push(...serious.flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`)));
    }
    return found;
  },
  /** Tabs into the card and through it, and opens each fold on the way. Gives the stops that could not be seen, and the controls that it missed. */
  async tabThrough() {
    await commands.tabTo('');
    const stops = [];
    for (let stop; (stop = await page.evaluate(describeFocus)); await page.keyboard.press('Tab')) {
      stops.push(stop);
      if (!stop.isClosedFold) continue;
      await page.keyboard.press('Enter');
      await card().locator(':focus + :is(div, pre)').waitFor();
      await commands.gone('Loading…');
    }
    const controls = card().locator('button, summary, select, input:not([tabindex="-1"])');
    const missed = await controls.evaluateAll((all) => all.filter((control) => !control.wasReached).map((control) => control.outerHTML));
    return { count: stops.length, unseen: stops.filter(({ isSeen }) => !isSeen).map(({ html }) => html), missed };
  },
  /** Each tab in both themes, tall enough for the whole card. */
  async shoot(path) {
    await page.waitForTimeout(3000); // An idle tab has polled by then.
    for (const [locale, tab] of tabs) {
      const style = '[role=dialog] { height: auto !important; max-height: none !important }';
      const { width } = tab.viewportSize();
      await tab.setViewportSize({ width, height: 2400 });
      for (const colorScheme of ['dark', 'light']) {
        await tab.emulateMedia({ colorScheme });
        await tab.getByRole('dialog').first().screenshot({ path: `${path}-${locale}-${colorScheme}.png`, animations: 'disabled', style });
      }
      await tab.setViewportSize({ width, height: HEIGHT });
    }
  },
  faults: () => faults,
};

/** Runs in the page. Nothing once the focus has left the card. */
function describeFocus() {
  const control = document.activeElement;
  if (!control.closest('.sxb')) return undefined;
  const { left, top, width, height } = control.getBoundingClientRect();
  const onTop = document.elementFromPoint(left + width / 2, top + height / 2);
  const isClosedFold = control.matches('details:not([open]) > summary, [aria-expanded=false]');
  control.wasReached = true;
  const label = control.labels?.[0]?.innerText ?? control.ariaLabel ?? control.innerText;
  return { html: control.outerHTML, label, isSeen: control.contains(onTop), isClosedFold };
}

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: await commands[name](...values) }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error}\n${faults.join('\n')}\n${await page?.locator('body').innerText()}` }));
  }
}
await browser.close();
