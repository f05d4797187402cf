#!/usr/bin/env bats
# What can be checked of the manual.
load helpers

@test "actionlint accepts the workflows" {
    needs_newest bin/actionlint
    "$NEWEST_TOOLS/bin/actionlint" "$TOP"/docs/ci/github*.yml
}

@test "every link leads to a file, and every verb is in the manual" {
    for page in "$TOP"/README.md "$TOP"/docs/*.md "$TOP"/docs/*/*.md; do
        while read -r link; do
            [ -e "$(dirname "$page")/$link" ] || complain "$page links to $link"
        done < <(grep -oP '\]\(\K[^)#]+' "$page")
    done
    verbs=$(reckon --help | grep -oP '^  \K[a-z]+')
    has "$verbs" select
    for verb in $verbs; do
        grep -qE "\`(reckon )?${verb}[ \`]" "$TOP/docs/commands.md" || complain "$verb is not in commands.md"
    done
}
