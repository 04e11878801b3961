#!/usr/bin/env bash
# Golden files: tests/hadoop/NAME.JOB.tsv is the output of Hadoop 3.4.2 for the input NAME.txt.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# compare_with_hadoop NAME JOB DELIMITERS
compare_with_hadoop() {
    local name=$PROJECT/tests/hadoop/$1
    if [[ $2 == comma ]]; then # Hadoop's split(",") also counts the empty word
        sed '/^\t[0-9]*$/d' "$name.comma.tsv" >expected
    else
        cp "$name.$2.tsv" expected
    fi
    wc-mr --raw -d "$3" "$name.txt" | cmp - expected
    # The total shows that wc-mr ran, even if no row is expected.
    sed 's/.*\t//' expected | awk '{ sum += $1 } END { print sum + 0 }' >total
    wc-mr --raw -d "$3" -t "$name.txt" | cmp - total
}

for input in "$PROJECT"/tests/hadoop/*.txt; do
    sample=$(basename "$input" .txt)
    assert_success "compare_with_hadoop $sample space ' '"
    assert_success "compare_with_hadoop $sample tokenizer ' \\t\\f'"
    assert_success "compare_with_hadoop $sample comma ,"
done
