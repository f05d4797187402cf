name: tests
on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled]
permissions:
  contents: read
env:
  REC_MODE: live
  FULL: ${{ (github.event_name == 'push' || contains(github.event.pull_request.labels.*.name, 'full-tests')) && '--full' || '' }}
jobs:
  plan:
    runs-on: ubuntu-24.04
    container: ${{ vars.IMAGE_WITH_RECKON }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: .reckon
          key: reckon-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reckon-
      - run: cmake -B build && cmake --build build -j4
      # Add --budget 5m to defer the rest to main.
      - run: mkdir -p .reckon/manifests && reckon plan --manifest .reckon/manifests --lanes 5 ${FULL:+--full} -o .reckon/plan.json
      - uses: actions/upload-artifact@v4
        with: {name: plan, path: .reckon, include-hidden-files: true, overwrite: true}
  lane:
    needs: plan
    runs-on: ubuntu-24.04
    container: ${{ vars.IMAGE_WITH_RECKON }}
    strategy:
      fail-fast: false
      matrix:
        lane: [1, 2, 3, 4, 5]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: plan, path: .reckon}
      - run: cmake -B build && cmake --build build -j4
      - run: reckon run --lane ${{ matrix.lane }}/5 --plan .reckon/plan.json ${FULL:+--full} -- ctest --test-dir build --output-on-failure
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: 'lane-${{ matrix.lane }}', path: .reckon/store.db, include-hidden-files: true, overwrite: true}
  # Require this job. It always runs, since GitHub counts a skipped job as passed.
  tests:
    needs: [plan, lane]
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    container: ${{ vars.IMAGE_WITH_RECKON }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 200}
      - uses: actions/download-artifact@v4
        with: {name: plan, path: .reckon}
      - uses: actions/download-artifact@v4
        with: {pattern: 'lane-*', path: build/lanes}
      - run: cmake -B build && cmake --build build -j4
      - run: reckon merge build/lanes/*/store.db
      - id: coverage
        continue-on-error: true
        run: reckon coverage --gate
      - if: github.event_name == 'push'
        run: reckon publish -o .reckon/manifests && find .reckon/manifests -type f | sort | head -n -50 | xargs -r rm
      - if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: .reckon
          key: reckon-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with: {name: store, path: .reckon, include-hidden-files: true, overwrite: true}
      - run: reckon plan --verify --plan .reckon/plan.json
      - env:
          RESULTS: ${{ needs.plan.result }} ${{ needs.lane.result }} ${{ steps.coverage.outcome }}
        run: test "$RESULTS" = 'success success success'
  escapes:
    needs: tests
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-24.04
    container: ${{ vars.IMAGE_WITH_RECKON }}
    permissions: {contents: read, actions: read, pull-requests: write}
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      BEFORE: ${{ github.event.before }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: store, path: .reckon}
      - name: Comment once on the pull request, and edit that comment after a re-run
        shell: bash
        run: |
          read -r number head < <(gh api "repos/$GH_REPO/commits/$GITHUB_SHA/pulls" --jq '.[0] // empty | "\(.number) \(.head.sha)"') || exit 0
          run=$(gh run list --commit "$head" --event pull_request --workflow tests --limit 1 --json databaseId --jq '.[0].databaseId')
          change=()
          gh run download "$run" --name store --dir change && change=(--change change/store.db)
          reckon escapes --parent "$BEFORE" "${change[@]}" >comment.md
          id=$(gh api --paginate "repos/$GH_REPO/issues/$number/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- reckon escapes -->"))) | .id' | head -1)
          if [ -n "$id" ]; then
            [ -s comment.md ] || printf '<!-- reckon escapes -->\nA later run of main found nothing.\n' >comment.md
            gh api --method PATCH "repos/$GH_REPO/issues/comments/$id" --field body=@comment.md
          elif [ -s comment.md ]; then
            gh api "repos/$GH_REPO/issues/$number/comments" --field body=@comment.md
          fi
