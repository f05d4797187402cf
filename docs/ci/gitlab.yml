test:
  image: $IMAGE_WITH_RECKON
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # Without a store, everything runs.
    - >
      curl --fail --silent --location --create-dirs --output .reckon/store.db
      --header "PRIVATE-TOKEN: $READ_API_TOKEN"
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/raw/.reckon/store.db?job=test"
      || rm -f .reckon/store.db
    - cmake -B build && cmake --build build -j4
    - reckon run --mode live -- ctest --test-dir build -j4 --output-on-failure
  artifacts:
    paths: [.reckon/store.db]
