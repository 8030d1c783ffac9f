# Completion for bash. It reads the program's own help, so it knows the commands and options of any release.
# With no match, bash completes file names.
_rowhook() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 help words=
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words="$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $previous == --kind ]]; then
            words="native classic notify"
        elif [[ $word == -* ]]; then
            words=$(sed -n 's/^  \(--[a-z-]\+\).*/\1/p' <<<"$help")
        elif ((COMP_CWORD == 2)); then
            words=$(sed -n '1s/^Usage: rowhook [a-z]\+ \([a-z]\+|[a-z|]\+\) .*/\1/p' <<<"$help" | tr '|' ' ')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _rowhook rowhook
