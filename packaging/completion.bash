# shellcheck shell=bash
# Bash completion for warpmill. The command itself lists its options and its examples.

_warpmill_words() {
    local program=$1 previous=$2
    case $previous in
    --backend) echo auto cpu cuda ;;
    --compress) echo gzip deflate bzip2 zstd snappy lz4 lz4-frame ;;
    --format) echo text csv excel-csv jsonl parquet sequence ;;
    --decimal-mark) echo point comma ;;
    --csv-quotes) echo double backslash none ;;
    --csv-blanks) echo keep trim ;;
    --repeated-header) echo skip keep ;;
    --json-records) echo lines objects ;;
    --exchange) echo direct two-level ;;
    run | compile | examples | pack | map | reduce | --from)
        "$program" examples | sed -n '/^$/q; s/ .*//p'
        ;;
    task) echo map reduce ;;
    *) ((COMP_CWORD == 1)) && "$program" --help | sed -n 's/^  warpmill \([a-z][a-z]*\).*/\1/p' ;;
    esac
}

_warpmill() {
    local program=$1 current=$2 previous=$3 word words
    if [[ $current == -* ]]; then
        words=$("$program" --help | sed -n 's/^  \(-[-a-zD]*\).*/\1/p')
    else
        words=$(_warpmill_words "$program" "$previous")
    fi
    COMPREPLY=()
    for word in $words; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
    # A job may also be a file, such as sort.c beside the example sort.
    if [[ $current != -* && $previous =~ ^(run|compile|pack|map|reduce)$ ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
    fi
}

complete -o default -F _warpmill warpmill
