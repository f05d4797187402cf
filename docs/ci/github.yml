name: tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install reckon
        env:
          RECKON_URL: ${{ vars.RECKON_URL }}
        run: |
          git clone --depth 1 "$RECKON_URL" "$RUNNER_TEMP/reckon"
          cd "$RUNNER_TEMP/reckon" && tools/setup && sudo make -sj4 install
      - uses: actions/cache/restore@v4
        with:
          path: .reckon/store.db
          key: reckon-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reckon-
      - run: cmake -B build && cmake --build build -j4
      - run: reckon run --mode live -- ctest --test-dir build -j4 --output-on-failure
      # Also after a failure, since the store must know of it.
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/cache/save@v4
        with:
          path: .reckon/store.db
          key: reckon-${{ github.run_id }}-${{ github.run_attempt }}
