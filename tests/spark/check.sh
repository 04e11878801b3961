#!/usr/bin/env bash
# Compares the Spark example with a single wc-mr. Spark is slow to start, so only a few checks use a
# local cluster. The others use the in-process fake in fake_spark.py.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

test_directory=$PROJECT/tests/spark
job_script=$PROJECT/examples/spark_word_count.py
story=$PROJECT/examples/story.txt
texts=$temp_directory/texts # only files that an object store can represent
local_texts=$temp_directory/local # the same, plus links, a FIFO and non-UTF-8 names
outside=$temp_directory/outside

export PYTHONPATH=$PROJECT/examples:$test_directory PYTHONDONTWRITEBYTECODE=1

# The runs are too short to benefit from the JVM's optimizing JIT compiler (C2).
SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1

# These write the driver's stdout and stderr to `log`. local[2] starts faster than the cluster.
run_logged() {
    "$@" &>log && return
    tail -n 20 log
    return 1
}
run_on_cluster() { run_logged "$test_directory/submit" --conf spark.executor.extraJavaOptions="$SPARK_SUBMIT_OPTS" "$@"; }
run_on_threads() { run_on_cluster --master 'local[2]' "$@"; }
run_in_process() { run_logged "$python" "$test_directory/inject_faults.py" fake-spark "$@"; }

# write_wrapper SCRIPT: creates bin/wc-mr, which appends its arguments to `calls`, runs the sh code
# SCRIPT, and then executes the real wc-mr.
write_wrapper() {
    write_stub wc-mr "$(printf 'echo "$*" >>%s/calls\n%s\nexec %s "$@"' "$PWD" "$1" "$(command -v wc-mr)")"
}

# check_output ARGUMENT...: `out` is committed, and its parts equal the stdout of `wc-mr ARGUMENT...`,
# whose stderr is written to `warnings`.
check_output() {
    wc-mr "$@" >expected 2>warnings
    test -s expected
    test -e out/_SUCCESS -a ! -e out/_temporary -a -s out/part-00001
    cat out/part-* | cmp - expected
}

# check_error PATTERN COMMAND...: COMMAND fails with one message that matches PATTERN, prints no stack
# trace, and leaves no output directory.
check_error() {
    "${@:2}" && return 1
    test "$(grep -c '^wc-mr: ' log)" = 1
    grep -q "^wc-mr: $1" log
    test "$(wc -l <log)" -lt 12
    test ! -e out
}

# check_same_error INPUT OPTION...: the job fails with the same message as a single wc-mr.
check_same_error() {
    wc-mr "$@" 2>expected && return 1
    check_error '' run_in_process "$1" out --split-size 90 "${@:2}"
    grep '^wc-mr: ' log | diff - expected
}

write_inputs() {
    mkdir -p "$texts"/{deep,.hidden/_temporary}
    cd "$texts" || return
    for _ in $(seq 200); do cat "$story"; done >stories
    seq 60000 >numbers
    printf 'Fuß\tFUSS \377 中文\r\nno line feed' | tee .hidden/odd >deep/odd
    repeat_character 160000 x >one-line
    echo 'a file, not a directory' >deep/_temporary
    : >empty
    echo '{"committer": "magic"}' >deep/_SUCCESS
    iconv -f utf-8 -t utf-16 stories >deep/encoded-utf16
    gzip -c numbers >deep/numbers.GZ

    # Only a NUL near the start of the file makes it binary, not one near the start of a split.
    { printf 'early\0\n' && cat numbers; } >binary
    { cat numbers && printf 'late\0\n'; } >late-nul
    gzip -c binary >deep/binary.gz
    { echo '%PDF-1.4' && cat numbers; } >paper.pdf
    tar -cf numbers.tar numbers
    gzip -c numbers.tar >numbers.tar.gz
    gzip -c numbers >misnamed
    printf '\377\376a\0\0\334b\0' >lone-surrogate

    # Splits that start with a BOM, a PDF magic number and a tar header. The tar magic number is
    # 257 bytes after the line feed.
    printf '%50000s\n\357\273\277marked%49990s\n%%PDF-1.4%49991s\n%256sustar\00000\n' '' '' '' '' >lookalikes

    cp -r "$texts" "$local_texts"
    cd "$local_texts" || return
    mkdir "$outside" $'caf\351'
    echo outside | tee "$outside"/{linked,unlinked} $'caf\351/two\nlines' >hard
    ln hard hard-too
    ln hard "$outside/hard"
    ln -s "$outside/hard" to-hard
    ln -s "$outside" to-directory
    ln -s . loop
    ln -s nowhere dangling
    ln -s itself itself
    ln -s stories again
    ln -s .hidden/odd to-hidden
    ln -s "$outside/linked" first
    ln -s "$outside/linked" second
    echo blob | gzip >blob
    ln -s blob named.gz
    mkfifo fifo
}

test_directory_limits_and_redaction() {
    write_wrapper ''
    mkdir events
    PATH=$PWD/bin:$PATH PYTHONPATH='' run_on_cluster --conf spark.log.level=INFO \
        --conf spark.eventLog.enabled=true --conf spark.eventLog.dir=events \
        --conf spark.eventLog.compress=false \
        --conf spark.redaction.regex=private --conf spark.private=hunter2 \
        "$job_script" "file://$local_texts?sig=hunter2" out --split-size 50000
    check_output "$local_texts"

    test "$(wc -l <warnings)" = 2
    sed -n 's|^wc-mr: file://|wc-mr: |p' log | diff - warnings

    grep -q -- --merge calls
    test "$(grep -cv -- '--jobs=1 --memory=128M' calls)" = 0

    grep -rq sun.java.command events
    test -z "$(grep -rl hunter2 log events)"
}

test_retried_and_duplicate_attempts() {
    write_wrapper "case \$* in *--merge*) mkdir $PWD/tried || ! mkdir $PWD/killed || kill -9 \$\$; esac 2>/dev/null"
    PATH=$PWD/bin:$PATH run_on_cluster "$test_directory/inject_faults.py" duplicate-attempts \
        "$texts" out --split-size 50K -wi --min-count 2
    grep -q 'Lost task' log
    check_output "$texts" -wi --min-count 2
    grep '^wc-mr: ' log | diff - warnings
}

# run_with_mock_s3 COMMAND...: with an empty bucket on loopback. $store_query is the
# URI query that selects it. Given an endpoint, a region and keys, Arrow contacts no other host.
run_with_mock_s3() {
    local endpoint
    unset "${!AWS_@}"
    export AWS_ACCESS_KEY_ID=mock AWS_SECRET_ACCESS_KEY=mock AWS_DEFAULT_REGION=us-east-1
    export AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
    "$moto/bin/moto_server" -H 127.0.0.1 -p 0 &>mock.log &
    until endpoint=$(grep -om 1 '127\.0\.0\.1:[1-9][0-9]*' mock.log); do kill -0 $! && sleep 0.1; done
    export store_query="?endpoint_override=$endpoint&scheme=http&region=us-east-1&allow_bucket_creation=true"
    "$python" -c 'import sys, pyarrow.fs as fs; fs.FileSystem.from_uri(sys.argv[1])[0].create_dir("bucket")' \
        "s3://bucket$store_query"
    "$@"
}

# copy_tree SOURCE DESTINATION: copies a directory to or from the mock S3 server.
copy_tree() { "$python" -c 'import sys, pyarrow.fs as fs; fs.copy_files(*sys.argv[1:])' "$@"; }

test_csv_ngrams_in_s3() {
    local name settings=() options=(-F ',' -f -1 -wi -d '' -g 2 --keep - --no-numbers --min-count 2)
    mkdir in out
    for _ in $(seq 100); do sed 's/"/""/g; s/.*/1,"& well-known 7"/' "$story"; done >in/lines.csv
    for _ in $(seq 100); do echo "2,\"$(tr -d '"' <"$story")\""; done >in/breaks.csv
    echo '3,excluded' | tee in/other.txt >in/.hidden.csv
    printf 'the\ntwo words too many\n' | gzip >in/stop.gz
    copy_tree "$PWD/in" "s3://bucket/in$store_query"
    for name in "${!AWS_@}"; do settings+=(--conf "spark.executorEnv.$name=${!name}"); done
    PYTHONPATH='' run_on_cluster "${settings[@]}" "$job_script" \
        "s3a://bucket/i?/*.csv$store_query" "s3a://bucket/out$store_query" \
        --split-size 16K -x "s3a://bucket/in/stop.gz$store_query" "${options[@]}"
    copy_tree "s3://bucket/out$store_query" "$PWD/out"
    check_output in/*.csv -x in/stop.gz "${options[@]}"
    sed -n 's|^wc-mr: s3a://bucket/|wc-mr: |p' log | diff - warnings
}

test_directory_and_errors_in_s3() {
    cp -r "$texts" in
    mkdir out
    find in -type d -printf '%p\n' | while read -r directory; do : >"$directory/.keep"; done
    copy_tree "$PWD/in" "s3://bucket/in$store_query"
    run_in_process "s3://bucket/in$store_query" "s3://bucket/out$store_query" --split-size 100K
    copy_tree "s3://bucket/out$store_query" "$PWD/out"
    check_output in
    sed -n 's|^wc-mr: s3://bucket/|wc-mr: |p' log | diff - warnings

    rm -r out
    check_error 's3://bucket/out: already exists' run_in_process "$story" "s3://bucket/out$store_query"
    copy_tree "$PWD/in/deep" "s3://bucket/in/job/_temporary$store_query"
    check_error 's3://bucket/in/job/_temporary: .*remove' run_in_process "s3://bucket/in$store_query" out
}

# test_glob_expansion PATTERN...: the job expands PATTERNs in $local_texts as the shell does.
test_glob_expansion() {
    local patterns=("${@/#/$local_texts/}")
    run_in_process "${patterns[@]}" out
    # shellcheck disable=SC2068
    check_output ${patterns[@]}
    sed -n '/^wc-mr: /p' log | diff - warnings
}

test_existing_name_is_not_a_glob() {
    cp "$story" 'a[1]'
    echo other >a1
    run_in_process 'a[1]' out
    check_output 'a[1]'
}

test_rerun_after_killed_driver() {
    run_logged "$python" "$test_directory/inject_faults.py" fake-spark,kill-during-commit "$story" out && return 1
    test -s out/part-00000 -a ! -e out/_SUCCESS
    cp -r "$texts" in
    rm in/lone-surrogate # an error under --raw, which skips no files
    run_in_process in out --split-size 50000 --raw -d ' '
    check_output in --raw -d ' '
}

test_empty_gzip_is_rejected() {
    mkdir in
    cp "$story" in
    : >in/$'new\nline.gz'
    check_same_error in
}

test_split_archive_operand_is_rejected() {
    echo text >"$(printf '%095d\nx' 0)" # so that the first split ends before the magic number
    tar -b 1 -cf named.tar 0*
    check_same_error named.tar
}

test_invalid_byte_offset_is_reported() {
    { seq 1000 && echo é; } >accent
    check_same_error accent --encoding ascii
}

test_error_behind_broken_pipe_is_reported() {
    seq 3000000 >large
    check_error 'large: .*/nowhere' run_on_threads --conf spark.executorEnv.TMPDIR=/nowhere \
        "$job_script" large out --split-size 20000000 -S 16M
}

test_exhausted_retries_are_reported() {
    write_wrapper 'case $* in */text) kill -9 $$; esac'
    PATH=$PWD/bin:$PATH run_on_threads "$job_script" "$story" out && return 1
    grep '^wc-mr: ' log | diff - <(echo "wc-mr: $story: wc-mr was terminated: Killed")
    test ! -e out
}

test_options_are_checked_before_counting() {
    write_wrapper ''
    PATH=$PWD/bin:$PATH check_error '--min-count: ' run_in_process "$texts" out --min-count many
    test "$(wc -l <calls)" = 2
}

test_uncommitted_input_is_rejected() {
    mkdir -p in/job/_temporary
    check_error 'in/job/_temporary: .*remove' run_in_process in out
    check_error 'in/job/_temporary: .*remove' run_in_process 'in/*/*' out
}

test_foreign_output_is_preserved() {
    mkdir -p foreign/_temporary/0
    echo kept >foreign/part-00000
    check_error 'foreign: already exists' run_in_process "$story" foreign
    test -s foreign/part-00000
}

# check_redacted_error PATTERN ARGUMENT...: the job fails with PATTERN, and logs no credentials.
check_redacted_error() {
    check_error "$1" run_in_process "${@:2}"
    test "$(grep -cE 'alice|hunter' log)" = 0
}

# test_streaming_address_space ROLE: the README's Hadoop Streaming command for ROLE peaks below 256 MiB
# of address space, which leaves the rest of a YARN container's limit to the JVM.
test_streaming_address_space() {
    local command
    read -ra command < <(sed -n "s/.*-$1 '\\(.*\\)'.*/\\1/p" "$PROJECT/examples/README.md")
    mkfifo rows
    "${command[@]}" <rows >counts &
    {
        seq -f $'%.0f\t1' 2000000
        awk '/^VmPeak/ { print $2 }' "/proc/$!/status" >peak
    } >rows
    wait $!
    test -s counts -a "$(<peak)" -lt $((256 * 1024))
}

# Install Spark and the mock S3 server if missing. This is outside a check, so progress is visible.
echo 'import sys; print(sys.executable)' >"$temp_directory/which.py"
python=$("$test_directory/submit" "$temp_directory/which.py") || exit
moto=$("$test_directory/install.sh" moto moto_server moto) || exit
assert_success write_inputs
((failed_count == 0)) || exit

assert_success test_directory_limits_and_redaction
assert_success test_retried_and_duplicate_attempts
assert_success test_rerun_after_killed_driver
assert_success 'run_with_mock_s3 test_csv_ngrams_in_s3'
assert_success 'run_with_mock_s3 test_directory_and_errors_in_s3'
assert_success '"$python" "$test_directory/differential_test.py"'

assert_success 'test_glob_expansion "[n-s]*[^rzfep]" "d?ep/*d*"'
assert_success 'test_glob_expansion "to-*/l*" "caf*/*" stories'
assert_success 'test_glob_expansion "" "to-d*/"'
assert_success 'test_glob_expansion "" "har?" ".h*/o*" ""'
assert_success test_existing_name_is_not_a_glob

assert_success test_empty_gzip_is_rejected
assert_success test_split_archive_operand_is_rejected
assert_success test_invalid_byte_offset_is_reported
assert_success test_error_behind_broken_pipe_is_reported
assert_success test_exhausted_retries_are_reported
assert_success test_options_are_checked_before_counting

assert_success test_uncommitted_input_is_rejected
assert_success test_foreign_output_is_preserved
assert_success 'check_error "missing: No such file" run_in_process missing out'
assert_success 'check_error "\*.txt: No such file" run_in_process "*.txt" out'
assert_success 'check_error ".*: \*\* is not supported" run_in_process "$texts/**/odd" out'
assert_success 'check_error "stop: No such file" run_in_process "$story" out -x stop'
assert_success 'check_error ".*/deep: .*directory" run_in_process "$story" out -x "$texts/deep"'
assert_success 'check_error "$texts/numbers.tar: holds a tar" run_in_process "$story" out -x "$texts/numbers.tar"'
assert_success 'check_error "--split-size: .0.: expected" run_in_process "$story" out --split-size 0'
assert_success 'check_error "option --top not recognized" run_in_process "$story" out --top 3'
assert_success 'check_error ".*: spark-submit corrupted" run_on_threads "$job_script" "$story" out -d 、'

assert_success 'check_redacted_error "unknown://host/in: Unrecognized" "unknown://alice:hunter2@host/in?sig=hunter3" out'
assert_success 'check_redacted_error "unknown://host/out: write" "$story" unknown://alice:/hunter2@host/out'
assert_success 'check_redacted_error "--split-size: .file:///more" "$story" out --split-size file://alice:hunter2@/more'

for role in mapper combiner reducer; do assert_success "test_streaming_address_space $role"; done
