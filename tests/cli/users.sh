# shellcheck shell=bash
# Helpers that run a command with reduced privileges.
export temp_directory

# run_unprivileged COMMAND...: as root, drops all capabilities so that file permissions apply.
run_unprivileged() {
    if ((EUID == 0)); then setpriv --inh-caps -all --bounding-set -all "$@"; else "$@"; fi
}

# run_as_nobody [SETPRIV OPTION]... COMMAND...: needs root. Puts a copy of wc-mr that user 65534 can
# execute on PATH.
run_as_nobody() {
    chmod a+x "$temp_directory"
    install -D "$(command -v wc-mr)" "$temp_directory/bin/wc-mr"
    PATH=$temp_directory/bin:$PATH ASAN_OPTIONS=detect_leaks=0 setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}
