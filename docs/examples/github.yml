# .github/workflows/compile-time.yml
name: Compile time
on:
  pull_request:
  # Pull requests start from the default branch's cache.
  push:
    branches: [main]
  # GitHub deletes a cache that nothing has read for a week.
  schedule:
    - cron: '23 4 * * 1,4'
permissions:
  contents: read
jobs:
  gate:
    # This image comes with CMake 3.31 or later. The cmake of Ubuntu's own apt is too old for LLVM's main.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      # Whatever else the build in tracker.toml needs.
      - run: sudo apt-get update && sudo apt-get install -y ccache ninja-build
      # Name the repository and the commit that you take the tracker from.
      - uses: OWNER/tracker@COMMIT
        with:
          args: ${{ github.event_name == 'schedule' && '--from HEAD~1' || '' }}
