# .gitlab-ci.yml. Set the variable TRACKER_REPOSITORY to the git URL that you take the tracker from.
compile-time:
  image: golang:1.26-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        GATE_PUSHED_ONTO: $CI_COMMIT_BEFORE_SHA
  variables:
    GIT_DEPTH: "0"
  cache:
    key: tracker
    paths: [.tracker-cache]
    when: always
  script:
    # Whatever the build in tracker.toml needs.
    - apt-get update && apt-get install -y ccache cmake ninja-build
    - git fetch origin "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
    - git clone --depth 1 "$TRACKER_REPOSITORY" /opt/tracker
    - /opt/tracker/scripts/ci-gate .tracker-cache tracker-report
  artifacts:
    when: always
    expose_as: Compile time
    paths: [tracker-report/report.html]
