# .gitlab-ci.yml. Set the variable TRACKER_REPOSITORY to the git URL that you take the tracker from.
compile-time:
  # Debian 13 has CMake 3.31. That of Debian 12 is too old for LLVM's main.
  image: golang:1.26-trixie
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables:
        CACHE_POLICY: pull
    # Only a push has a commit before it.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        CACHE_POLICY: pull-push
        GATE_PUSHED_ONTO: $CI_COMMIT_BEFORE_SHA
  # The most that GitLab.com's runners allow. The script is stopped sooner, to leave time for saving the cache.
  timeout: 3h
  variables:
    RUNNER_SCRIPT_TIMEOUT: 160m
    GIT_DEPTH: "0"
  cache:
    key: tracker
    paths: [.tracker-cache]
    when: always
    # Merge requests read the default branch's cache. Any developer could then also write it, and so run code in
    # that branch's job. If it gets protected variables or runners, delete these two lines.
    unprotect: true
    policy: $CACHE_POLICY
  script:
    # Whatever the build in tracker.toml needs.
    - apt-get update && apt-get install -y ccache cmake ninja-build python3
    # In a fork's pipeline, origin is the fork, whose copy of the target branch may be far behind.
    - |
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        git update-ref "refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" \
          "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      fi
    - git clone --depth 1 "$TRACKER_REPOSITORY" /opt/tracker
    - /opt/tracker/scripts/ci-gate .tracker-cache tracker-report
  artifacts:
    when: always
    expose_as: Compile time
    paths: [tracker-report/report.html]
