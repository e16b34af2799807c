// The shapes that the plugin relies on, for tsc. Of DSH's own, only what is used is named, and
// what some releases lack is optional.

/** What an error or a warning says beside its English text; see docs/errors.md. */
interface Fields {
  remedy?: string;
  status?: number;
  botCheck?: boolean;
  retryAfter?: number;
  /** When that wait ends, in Unix milliseconds. The plugin adds it. */
  retryAt?: number;
  option?: string;
  given?: string;
  min?: number;
  max?: number;
  suggestion?: string;
  variable?: string;
  file?: string;
  line?: number;
}
interface Warning extends Fields { code: string; message: string }
interface Problem extends Warning { hint: string }
type OwnCode = (typeof import('./host/failure.js').OWN_CODES)[number];
interface CallOptions { signal?: AbortSignal; onEvent?: (event: any) => void }
interface Source { url: string; title?: string; snippet?: string; summary?: string; publishedAt?: string }
interface SearchRequest { query: string; maxResults?: number }
interface SearchResult { sources: Source[]; truncated: boolean; content?: string }
interface FetchResult { url: string; statusCode: number; body: { kind: string; content: string }; truncated: boolean }

interface SearchProvider {
  id: string;
  description?: Record<string, string>;
  available(): boolean;
  search(request: SearchRequest, signal?: AbortSignal): Promise<SearchResult>;
}
interface FetchProvider {
  id: string;
  description?: Record<string, string>;
  available(): boolean;
  fetch(request: { url: string }, signal?: AbortSignal): Promise<FetchResult>;
}

interface HostProxy {
  installProxyFromEnvironment(env: { get(name: string): { value: string } | undefined }, report: () => void): Promise<() => unknown>;
}

interface Peer { principal?: { kind: string } }
type IncomingMessage = import('node:http').IncomingMessage;
type RouteHandler = (request: IncomingMessage, response: import('node:http').ServerResponse<any>, peer?: Peer) => unknown;

interface Services {
  webServer: object;
  apiProxy: object;
  launchEnvironment: { getFrom(name: string, sources: string[]): { value: string } | undefined };
  connection: {
    requestRejection?(request: IncomingMessage): number | undefined;
    admit?(request: IncomingMessage): { peer?: Peer; rejection?: number };
  };
  credentials: {
    resolve(name: string): Promise<{ value: string; source: string } | undefined>;
    set(name: string, value: string): Promise<void>;
    unset(name: string): Promise<void>;
  };
  loader: {
    entries(): Iterable<{ options: { id: string; name: string; disabled?: unknown; config?: Record<string, unknown> } }>;
    await(): Promise<void>;
  };
}

interface Host {
  baseUrl: string;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  effect(begin: () => () => unknown): void;
  inject(names: string[], use: (ctx: Host) => void): void;
  webServer: { register(route: { kind: string; path: string; auth: 'required'; handler: RouteHandler }): () => void };
  web: {
    registerSearchProvider(provider: SearchProvider): () => void;
    registerFetchProvider(provider: FetchProvider): () => void;
    searchProviderId?: string;
    fetchProviderId?: string;
    searchProviderEnv?: string;
    fetchProviderEnv?: string;
    config?: Partial<Record<'searchProvider' | 'fetchProvider', { get?(): string | undefined }>>;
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
  /** What went wrong as the plugin started. */
  problems: Problem[];
  /** How the last search was sent, and how it ended. */
  lastSearch?: { options: Options; credential: unknown; isTest: boolean; at: number; error?: import('./host/failure.js').Failure };
}

interface Choices {
  searchFallback: boolean;
  fetchFallback: boolean;
  reader: boolean;
  /** Until it is chosen, a key is sent if there is one. */
  authEnabled?: boolean;
  authHeaderName?: string;
  /** Their names in the host's credential store. */
  savedKeys?: string[];
  keySavedAt?: number;
  /** The commit of a refused update that the user has read about. */
  dismissedRefusal?: string;
  processProxy?: { url: string; enabled: boolean };
}

interface Options {
  mode: 'auto' | 'local' | 'external';
  port?: number;
  baseURL: string[];
  language?: string;
  engines: string[];
  source?: string;
  /** `off`, `auto` or a path. */
  browser: string;
  /** Known unless the browser is off. */
  browserFound?: boolean;
  allowHosts: string[];
  autoUpdate: boolean;
  read: boolean;
  authHeader: string;
  authEnabled: boolean;
  /** The binary keeps a key for the first endpoint. */
  hasStoredKey: boolean;
  external: boolean;
  /** The settings file of the SearXNG in use is known. */
  editable: boolean;
  /** The keys that the environment sets, over any saved value. */
  exported: string[];
  /** Of config.yml. */
  path: string;
}

interface Progress {
  kind: string;
  running: boolean;
  cancellable: boolean;
  warnings: Warning[];
  step?: string;
  done?: number;
  total?: number;
  error?: Problem;
  cancelled?: boolean;
  /** An update found a newer revision. */
  changed?: boolean;
  /** That revision failed its trial. */
  refused?: boolean;
  /** A search found pages afterwards. */
  checked?: boolean;
}

interface Found extends SearchResult {
  failedEngines: { name: string; reason: string }[];
  answers?: { title?: string; text: string; url?: string }[];
  notices?: string[];
}
interface Health {
  name: string;
  health?: string;
  reason?: string;
  cause?: string;
  testedAt?: string;
  chosen?: boolean;
  reserve?: boolean;
  allowance?: number;
  restsUntil?: string;
  key?: { set: boolean; paid: boolean; used?: number; perMonth?: number };
}
interface Engine extends Health { categories: string[]; enabled: boolean; state: string }
interface Score { name: string; score: number; verdict: string; results: number; ms?: number; cause?: string }
interface Probe { engines: Score[]; recommended: string[] }

type KeySource = 'saved' | 'row' | 'variable' | 'stored' | 'address';
interface Permission { allowed: boolean; offered: boolean }

interface Page {
  url: string;
  title: string;
  author?: string;
  publishedAt?: string;
  updatedAt?: string;
  contentType: string;
  markdown: string;
  outline?: { title: string; offset: number }[];
  nextOffset?: number;
  next?: string;
  notices: string[];
}

interface ProxyInForce { source: 'settings' | 'environment' | 'system' | 'direct' | 'none'; url?: string; variable?: string; remembered?: boolean }

interface RefusedUpdate { commit: string; date: string; error: Problem; isDismissed: boolean }

interface Facts {
  status: {
    state: string;
    held: boolean;
    interrupted?: boolean;
    proxy: ProxyInForce;
    url?: string;
    settings: string;
    revision?: { commit: string; date: string; ageDays: number; stale: boolean };
    error?: Problem;
    rollback?: { commit: string; date: string; forward?: boolean };
    engineProblem?: Problem;
    updateError?: Problem;
    refusedUpdate?: RefusedUpdate;
    engines: Health[];
  };
  /** Of an existing instance. */
  lastSearch?: { at: number; isTest: boolean; error?: Problem };
  options: Options;
  problems: Problem[];
  route: { live: { search?: string; fetch?: string }; wanted: { search: string; fetch?: string } };
  credential: { enabled: boolean; header: string; source?: KeySource; variable: string; saved: boolean; savedAt?: number };
  reader: Permission;
  fallback: Record<'search' | 'fetch', Permission>;
  processProxy: { url?: string; active: boolean; obstacle?: 'host' | 'node' };
}

interface CardState extends Facts {
  version: number;
  job?: Progress;
  /** An update has just found no newer revision than the one in use. */
  isNewest: boolean;
  warnings: Warning[];
}

interface Outcome { result?: any; error?: Problem }
type FoldName = 'options' | 'engines' | 'keys' | 'auth' | 'proxy' | 'reader' | 'downloads' | 'fallback' | 'process';
type Section = (props: { state: CardState }) => import('react').ReactNode;
type TextKey = keyof typeof import('./card/en.js').en;
type Values = Record<string, string | number>;
type Translate = (key: TextKey, values?: Values) => string;
type Primitives = Record<'Button' | 'Input' | 'StateDot', import('react').ComponentType<any>>;

interface Browser {
  effect(begin: () => () => unknown): void;
  locale: { register(namespace: string, texts: object): () => void; bind(namespace: string): Translate };
  slots: { inject(name: string, use: () => unknown): void; register(slot: object, component: unknown): unknown };
}

interface Window {
  __ModuleLoader__: { load(module: { id: string; factory(require: (name: string) => any): object }): void };
}
