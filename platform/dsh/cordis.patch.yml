- insert:
    - id: searxng-bootstrap
      name: dsh-searxng-bootstrap
# An override replaces the whole config, so the fetch provider is named too.
- id: web
  config:
    searchProvider: searxng
    fetchProvider: http
