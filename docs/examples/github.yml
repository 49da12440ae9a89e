# .github/workflows/compile-time.yml
name: Compile time
on:
  pull_request:
  # Pull requests can read only their own caches and the default branch's.
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # Whatever the build in tracker.toml needs.
      - run: sudo apt-get update && sudo apt-get install -y ccache cmake ninja-build
      # Name the repository and the commit that you take the tracker from.
      - uses: OWNER/tracker@COMMIT
