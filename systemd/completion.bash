# Completion for frisketctl and frisketd. It reads their --help, so it knows what they know.

# The names under one key of the daemon's status.
_frisket_names() {
    timeout 1 "$1" ${2:+--socket "$2"} status --json 2>/dev/null |
        sed -n "/^\t\"$3\":/,/^\t}/s/^\t\t\"\([^\"]*\)\":.*/\1/p"
}

_frisket() {
    local program=$1 word=$2 previous=$3 command='' socket='' arguments=0 index help choices=''
    for ((index = 1; index < COMP_CWORD; index++)); do
        case ${COMP_WORDS[index]} in
        --socket) socket=${COMP_WORDS[++index]} ;;
        -*) ;;
        *) [[ $command ]] && ((++arguments)) || command=${COMP_WORDS[index]} ;;
        esac
    done
    [[ $program == *ctl ]] || command=''
    help=$("$program" ${command:+"$command"} --help 2>/dev/null)

    if [[ $word == -* ]]; then
        choices=$(grep -oE -- '--[a-z][a-z-]*' <<<"$help --help" | sort -u)
    elif [[ $previous == -* && $help == *" $previous "[A-Z]* ]]; then
        choices=''
    elif [[ ! $command ]]; then
        choices=$(sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p' <<<"$help")
    elif ((arguments == 0)) && [[ $help == *" $command PIPELINE"* ]]; then
        choices=$(_frisket_names "$program" "$socket" pipelines)
    elif ((arguments == 0)) && [[ $help == *" $command CAMERA"* ]]; then
        choices=$(_frisket_names "$program" "$socket" cameras)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _frisket frisketctl frisketd
