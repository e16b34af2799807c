// Puts the plugin's parts together, and ends them with it.

import { createActions } from './actions.js';
import { Binary } from './binary.js';
import { Credentials } from './credentials.js';
import { serveCard } from './endpoint.js';
import { Failure } from './failure.js';
import { Preferences } from './preferences.js';
import { ProcessProxy } from './process-proxy.js';
import { registerProviders } from './providers.js';
import { watchRemoval } from './removal.js';
import { readRow } from './row.js';
import { Rpc } from './rpc.js';

/**
 * @param {Host} ctx
 * @param {Record<string, unknown>} config
 */
export function start(ctx, config) {
  const row = readRow(config);
  const preferences = new Preferences(ctx, row.preferences);
  const binary = new Binary(ctx, row);
  const processProxy = new ProcessProxy(ctx, preferences);
  const rpc = new Rpc(binary, row.defaults, () => processProxy.environment());
  const credentials = new Credentials(ctx, row, preferences, rpc);
  /** @type {Parts} */
  const parts = { ctx, row, preferences, binary, rpc, credentials, processProxy, problems: [] };

  const end = () => {
    processProxy.close();
    binary.close();
    rpc.close();
  };
  ctx.effect(() => end);
  ctx.effect(() => watchRemoval(ctx, end));
  processProxy.sync().catch((cause) => parts.problems.push(Failure.from(cause)));
  registerProviders(parts);
  const actions = createActions(parts);
  ctx.inject(['webServer'], (web) => serveCard(web, actions));

  // This never downloads. A failure comes back with the next search, and the card shows the state.
  rpc.call('start', {}).catch(() => {});
}
