# The options of searxng-bootstrap; `searxng-bootstrap config list` shows them all.
format: 1
source: index
port: 0
service: systemd
dsh: false
reserveEngines:
  - spare
browser: auto
