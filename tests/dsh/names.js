// Loaded into DSH before anything else. Names under .test lead to this machine and no other name
// leads anywhere, so a test has a "remote" host and DSH reaches nothing but the test's mocks.

import dns from 'node:dns';

const { lookup } = dns;
dns.lookup = (name, ...rest) => {
  if (name.endsWith('.test') || name === 'localhost' || name === '127.0.0.1') return lookup('127.0.0.1', ...rest);
  process.nextTick(rest.at(-1), Object.assign(new Error(`no such host: ${name}`), { code: 'ENOTFOUND' }));
};
