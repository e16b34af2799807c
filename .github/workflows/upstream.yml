# Notices when a pinned file moves or changes, or upstream's newest revision no longer runs.
name: Upstream

on:
  schedule:
    - cron: "17 4 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  install:
    uses: ./.github/workflows/binaries.yml
    with:
      update: true
