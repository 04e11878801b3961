# shellcheck shell=bash
# Made by generate.c from the table of options. Do not edit.
_wc_mr() {
    local word=$2 option=$3 choices names=''
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ ! $option =~ ^-[lwimrtqhV]+(.)$ ]] || option=-${BASH_REMATCH[1]}
    names+=' --delimiters'
    names+=' --lines'
    names+=' --words'
    names+=' --keep'
    names+=' --ngram'
    names+=' --ignore-case'
    names+=' --raw'
    names+=' --field'
    names+=' --separator'
    names+=' --column'
    names+=' --header'
    names+=' --no-quotes'
    names+=' --backslash'
    names+=' --key'
    names+=' --skip-invalid'
    names+=' --encoding'
    names+=' --merge'
    names+=' --files0-from'
    names+=' --exclude'
    names+=' --min-count'
    names+=' --min-length'
    names+=' --no-numbers'
    names+=' --per-file'
    names+=' --sort'
    names+=' --reverse'
    names+=' --top'
    names+=' --total'
    names+=' --format'
    names+=' --output'
    names+=' --jobs'
    names+=' --memory'
    names+=' --stats'
    names+=' --quiet'
    names+=' --help'
    names+=' --version'
    case $option in
    -d | --delimiters) choices='' ;;
    --keep) choices='' ;;
    -g | --ngram) choices='' ;;
    -f | --field) choices='' ;;
    -F | --separator) choices='' ;;
    -c | --column) choices='' ;;
    -k | --key) choices='' ;;
    --encoding) choices='' ;;
    --files0-from) return ;;
    -x | --exclude) return ;;
    --min-count) choices='' ;;
    --min-length) choices='' ;;
    -s | --sort) choices='word count' ;;
    -n | --top) choices='' ;;
    --format) choices='tsv csv json chart' ;;
    -o | --output) return ;;
    -j | --jobs) choices='' ;;
    -S | --memory) choices='' ;;
    *) [[ $word == -* ]] && choices=$names || return ;;
    esac
    compopt +o default 2>/dev/null
    IFS=$'\n' read -rd '' -a COMPREPLY < <(IFS=' ' compgen -W "$choices" -- "$word")
}
complete -o bashdefault -o default -F _wc_mr wc-mr
