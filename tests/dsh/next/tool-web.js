// A stand-in for the package dsh-tool-web after DSH 0.2.1-rc.2, which shows a source's summary in place of its snippet.

export function formatSearchOutput({ content, sources }) {
  return [content, ...sources.map(({ url, title, snippet, summary }) => `- ${title} (${url}): ${summary ?? snippet}`)].filter(Boolean).join('\n');
}
