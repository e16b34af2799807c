# My engines
use_default_settings:
  engines:
    keep_only: []
engines:
  - {name: mock, engine: json_engine, shortcut: mk0, categories: [general], enable_http: true, timeout: 30,
     search_url: "{{mock}}/?q={query}", results_query: results,
     url_query: url, title_query: title, content_query: content}
  - {name: blocked, engine: mediawiki, shortcut: mk1, categories: [general], enable_http: true, timeout: 30,
     base_url: "{{mock}}/blocked/"}
  - {name: spare, engine: json_engine, shortcut: mk2, categories: [general], enable_http: true, timeout: 30, disabled: true,
     search_url: "{{mock}}/spare?q={query}", results_query: results,
     url_query: url, title_query: title, content_query: content}
