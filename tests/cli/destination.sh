#!/usr/bin/env bash
# -o/--output: atomic replacement, special files, permissions and ACLs.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/users.sh
. "$(dirname "$0")/users.sh"

test_link_is_followed_and_mode_preserved() {
    echo b a >f
    chmod 640 f
    ln -s f link
    wc-mr f -o link
    cat f
    stat -c %a f
    readlink link
    ls -A
}
assert_output test_link_is_followed_and_mode_preserved 'a\t1\nb\t1\n640\nf\nf\nlink\n'
assert_output 'umask 027; mkdir d; ln -s new d/link; echo a | wc-mr -o d/link; stat -c %a d/new' '640\n'
assert_output 'mkfifo f; echo a | wc-mr -o f & timeout 5 cat f; wait; test -p f' 'a\t1\n'
assert_output 'echo old >f; echo a | wc-mr -o /dev/stdout >>f; cat f' 'old\na\t1\n'
assert_output 'echo a | wc-mr -o -' 'a\t1\n'
assert_output 'echo old >f; wc-mr --encoding ascii -o f <<<é 2>/dev/null || cat f; ls -A' 'old\nf\n'
assert_error 'wc-mr -o .' 1 '--output .: Is a directory'
assert_error 'wc-mr -o ""' 1 'No such file'
assert_error 'ln -s loop loop; wc-mr -o loop' 1 loop
assert_error 'mkfifo idle_fifo; wc-mr idle_fifo -o no/where' 1 no/where
assert_output 'exec 3>unlinked 4<unlinked; rm unlinked; echo a | wc-mr -o /dev/fd/3; cat <&4; ls -A' 'a\t1\n'
assert_output 'echo a long old line >f; echo a | wc-mr -o f 1<>f; cat f' 'a\t1\n'
assert_error 'wc-mr -o /dev/stdout >&-' 1 'not open for writing'

write_count_files() {
    mkdir m
    printf 'a\t100\n' >m/total
    printf 'a\t1\n' >m/day
}
assert_output 'write_count_files; wc-mr -m m -o m/total || cat m/total' 'a\t100\n' 'm/total: -o/--output would'
assert_output 'write_count_files; mv m/total t; ln -s ../t m; wc-mr -m m -o t || cat t' 'a\t100\n' 'm/t: -o'
assert_output 'write_count_files; wc-mr -m m ./m/total -o m/total; cat m/total' 'a\t101\n'
assert_output 'write_count_files; touch m/new; wc-mr -m m -o m/new; cat m/new' 'a\t101\n'

merge_hadoop_output() {
    mkdir -p o/_temporary
    printf '\t4\na\t1\n' | tee o/_temporary/part-r-00000 >o/part-r-00000
    touch o/_SUCCESS
    wc-mr -m o
}
assert_output merge_hadoop_output 'a\t1\n'

# compare_acl_with_redirection SETUP: after the command SETUP, `-o f` gives f the same ACL as `>f` does.
compare_acl_with_redirection() {
    mkdir actual expected
    (cd actual && eval "$1" && echo a | wc-mr -o f)
    (cd expected && eval "$1" && echo a >f)
    cmp <(getfacl -cn actual/f) <(getfacl -cn expected/f)
    cat actual/f
}
if has_prerequisite 'cd "$temp_directory" && touch acl && setfacl -m u:1234:r acl && getfacl -cn acl'; then
    assert_output 'compare_acl_with_redirection "setfacl -dm o::-,u:1234:r ."' 'a\t1\n'
    assert_output 'compare_acl_with_redirection "touch f; chmod 600 f; setfacl -m u:1234:rw f"' 'a\t1\n'
    assert_output 'compare_acl_with_redirection "touch f; chmod 640 f; setfacl -dm u:1234:rw ."' 'a\t1\n'
fi

if has_prerequisite 'cd "$temp_directory" && touch acl && /bin/chmod +a "nobody deny read" acl'; then # macOS
    assert_success 'touch f; /bin/chmod +a "nobody deny read" f; echo a | wc-mr -o f; test -s f; /bin/ls -le f | grep deny'
fi

if has_prerequisite 'run_unprivileged true'; then
    assert_error 'touch f; chmod a-w f; run_unprivileged wc-mr -o f' 1 'f: Permission denied'
    assert_error 'mkdir -m 555 d; mkfifo idle_fifo; run_unprivileged wc-mr idle_fifo -o d/out' 1 'Permission denied'
fi

test_group_change_grants_no_access() {
    chmod 777 .
    install -m 606 -o 65534 -g 1234 /dev/null f
    echo a | run_as_nobody wc-mr -o f
    stat -c %a f
}
if has_prerequisite 'run_as_nobody true'; then
    assert_error 'chmod 1777 .; touch f; chmod 666 f; run_as_nobody wc-mr -o f' 1 'only its owner'
    assert_output test_group_change_grants_no_access '600\n'
fi

write_to_mount_point() {
    touch f other
    mkfifo idle_fifo
    unshare -m sh -c 'mount --bind other f && exec wc-mr idle_fifo -o f'
}
if has_prerequisite 'unshare -m true'; then
    assert_error write_to_mount_point 1 'is a mount point'
fi

for name in f.csv f.CSV f.json f.jsonl f.xlsx; do
    assert_output "echo a | wc-mr -o $name; cat $name" 'a\t1\n' "$name: holds TSV, despite its suffix"
done
assert_output 'echo a | wc-mr -o f.jsonl.gz; gzip -dc f.jsonl.gz' 'a\t1\n' 'add --format json'
assert_output 'ln -s f.csv link; echo a | wc-mr -o link; cat f.csv' 'a\t1\n' 'add --format csv'
assert_output 'echo a | wc-mr --format tsv -o f.csv; echo b | wc-mr -qo g.csv; echo c | wc-mr -to h.csv; cat ?.csv' \
    'a\t1\nb\t1\n1\n'
assert_error 'echo a | wc-mr -m -o f.csv' 1 'line 1'
