// The shapes that the plugin relies on, for tsc. Of DSH's own, only what is used is named, and
// what some releases lack is optional.

interface Problem { code: string; message: string; hint: string }
interface Source { url: string; title?: string; snippet?: string; publishedAt?: string }
interface SearchRequest { query: string; maxResults?: number }
interface SearchResult { sources: Source[]; truncated: boolean; content?: string }
interface FetchResult { statusCode: number; body: { kind: string; content: string } }

interface SearchProvider {
  id: string;
  available(): boolean;
  search(request: SearchRequest, signal?: AbortSignal): Promise<SearchResult>;
}
interface FetchProvider {
  id: string;
  available(): boolean;
  fetch(request: { url: string }, signal?: AbortSignal): Promise<FetchResult>;
}

interface Services {
  launchEnvironment: { getFrom?(name: string, sources: string[]): { value: string } | undefined };
  connection: { requestRejection?(request: import('node:http').IncomingMessage): number | undefined };
  credentials: {
    resolve(name: string): Promise<{ value: string; source: string } | undefined>;
    set(name: string, value: string): Promise<void>;
    unset(name: string): Promise<void>;
  };
  loader: {
    entries?(): Iterable<{ options: { id: string; name: string; disabled?: unknown; config?: Record<string, unknown> } }>;
    await(): Promise<void>;
  };
}

interface Host {
  baseUrl: string;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  effect(begin: () => () => unknown): void;
  inject(names: string[], use: (ctx: Host) => void): void;
  webServer: { register(route: { kind: string; path: string; handler: import('node:http').RequestListener }): () => void };
  web: {
    registerSearchProvider(provider: SearchProvider): () => void;
    registerFetchProvider(provider: FetchProvider): () => void;
    searchProviderId?: string;
    fetchProviderId?: string;
    searchProviders?: Map<string, SearchProvider>;
    fetchProviders?: Map<string, FetchProvider>;
  };
}

type Row = ReturnType<typeof import('./host/row.js').readRow>;

interface Parts {
  ctx: Host;
  row: Row;
  preferences: import('./host/preferences.js').Preferences;
  binary: import('./host/binary.js').Binary;
  rpc: import('./host/rpc.js').Rpc;
  credentials: import('./host/credentials.js').Credentials;
  processProxy: import('./host/process-proxy.js').ProcessProxy;
  conflicts: Problem[];
}

interface Choices {
  searchFallback: boolean;
  fetchFallback: boolean;
  authEnabled: boolean;
  authHeaderName?: string;
  processProxy?: { url: string; enabled: boolean };
}

interface Options {
  mode: 'auto' | 'local' | 'external';
  port?: number;
  baseURL: string[];
  language?: string;
  engines: string[];
  authHeader: string;
  external: boolean;
  /** SearXNG's settings file is on this machine. */
  editable: boolean;
  /** The keys that the environment sets, over any saved value. */
  exported: string[];
}

interface Progress {
  kind: string;
  running: boolean;
  notices: string[];
  step?: string;
  message?: string;
  done?: number;
  total?: number;
  error?: Problem;
}

interface Found extends SearchResult {
  failedEngines: { name: string; reason: string }[];
  answers?: { title?: string; text: string; url?: string }[];
  notices?: string[];
}
interface Engine { name: string; categories: string[]; enabled: boolean; state: string }
interface Score { name: string; score: number; verdict: string; results: number; ms?: number; error?: string }

interface CardState {
  status: { state: string; url?: string; revision?: { commit: string; date: string }; error?: Problem };
  options: Options;
  job?: Progress;
  problems: Problem[];
  warnings: string[];
  route: { live: { search?: string; fetch?: string }; wanted: { search: string; fetch?: string } };
  credential: { enabled: boolean; header: string; saved: boolean };
  fallback: Record<'search' | 'fetch', { allowed: boolean; offered: boolean }>;
  processProxy: { url?: string; active: boolean; obstacle?: 'host' | 'node' };
}

type Section = (props: { state: CardState }) => import('react').ReactNode;
type TextKey = keyof typeof import('./card/en.js').en;
type Translate = (key: TextKey, values?: Record<string, string | number>) => string;
type Primitives = Record<'Button' | 'Input' | 'Modal' | 'Pill' | 'RiskConfirmation' | 'StateDot', import('react').ComponentType<any>>;

interface Browser {
  effect(begin: () => () => unknown): void;
  locale: { register(namespace: string, texts: object): () => void; bind(namespace: string): Translate };
  slots: { inject(name: string, use: () => unknown): void; register(slot: object, component: unknown): unknown };
}

interface Window {
  __ModuleLoader__: { load(module: { id: string; factory(require: (name: string) => any): object }): void };
}
