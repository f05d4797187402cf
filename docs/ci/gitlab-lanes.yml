workflow:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_MERGE_REQUEST_LABELS =~ /full-tests/
      variables: {FULL: --full}
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
variables:
  REC_MODE: live
default:
  image: $IMAGE_WITH_RECKON
  before_script:
    - cmake -B build && cmake --build build -j4

plan:
  stage: build
  script:
    # Without main's artifact, everything runs.
    - >
      curl --fail --silent --location --output build/main.zip --header "PRIVATE-TOKEN: $READ_API_TOKEN"
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/download?job=tests"
      && unzip -q build/main.zip '.reckon/*' || rm -rf .reckon
    - mkdir -p .reckon/manifests
    - reckon plan --manifest .reckon/manifests --lanes 5 $FULL -o .reckon/plan.json
  artifacts:
    paths: [.reckon]

lane:
  stage: test
  parallel: 5
  script:
    - export REC_STORE=$PWD/.reckon/lane-$CI_NODE_INDEX.db
    - test ! -e .reckon/store.db || cp .reckon/store.db "$REC_STORE"
    - reckon run --lane "$CI_NODE_INDEX/$CI_NODE_TOTAL" --plan .reckon/plan.json $FULL -- ctest --test-dir build
  artifacts:
    when: always
    paths: [.reckon/lane-*.db]

# It runs only after every lane has passed, and fails if one has left no results.
tests:
  stage: deploy
  script:
    - reckon merge .reckon/lane-*.db && rm .reckon/lane-*.db
    - reckon plan --verify --plan .reckon/plan.json
    - reckon coverage --gate
    - reckon publish -o .reckon/manifests
    - find .reckon/manifests -type f | sort | head -n -50 | xargs -r rm
  artifacts:
    paths: [.reckon]
