// Some releases of DSH keep a removed bundle loaded until they restart.

import { readFileSync, unwatchFile, watchFile } from 'node:fs';
import { PACKAGE } from './row.js';

const LOOK_EVERY_MS = 1000;

/**
 * Calls `onRemoved` when the profile stops listing the plugin. Returns what ends the watch.
 * @param {Host} ctx
 * @param {() => void} onRemoved
 */
export function watchRemoval(ctx, onRemoved) {
  const manifest = new URL('package.json', ctx.baseUrl);
  const look = () => isListed(manifest) === false && onRemoved();
  if (isListed(manifest)) watchFile(manifest, { persistent: false, interval: LOOK_EVERY_MS }, look);
  return () => unwatchFile(manifest, look);
}

/**
 * @param {URL} manifest
 * @returns {boolean | undefined} Unknown while the file is being written.
 */
function isListed(manifest) {
  try {
    return JSON.parse(readFileSync(manifest, 'utf8')).dsh.profile.bundles.includes(PACKAGE);
  } catch {
    return undefined;
  }
}
