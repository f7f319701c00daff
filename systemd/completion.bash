# Completion for frisketctl and frisketd. It reads their --help, so it knows what they know.

# The names under one key of the daemon's status.
_frisket_names() {
    timeout 1 "$1" ${2:+--socket "$2"} status --json 2>/dev/null |
        sed -n "/^\t\"$3\":/,/^\t}/s/^\t\t\"\([^\"]*\)\":.*/\1/p"
}

_frisket() {
    local program=$1 word=$2 command='' socket='' arguments=0 index typed help choices=''
    help=$("$program" --help 2>/dev/null)
    for ((index = 1; index < COMP_CWORD; index++)); do
        typed=${COMP_WORDS[index]}
        # Bash makes three words of --option=value.
        if [[ ${COMP_WORDS[index + 1]} == = ]]; then
            ((index += 2))
        elif [[ $typed == -* && $help == *"$typed "[A-Z]* ]]; then
            ((++index))
        fi
        if [[ $typed == --socket ]]; then
            socket=${COMP_WORDS[index]}
        elif [[ $typed == -* || $program != *ctl ]]; then
            continue
        elif [[ $command ]]; then
            ((++arguments))
        else
            command=$typed
            help=$("$program" "$command" --help 2>/dev/null)
        fi
    done

    if [[ $word == -* ]]; then
        choices=$(grep -oE -- '--[a-z][a-z-]*' <<<"$help --help" | sort -u)
    elif ((index > COMP_CWORD)); then
        choices='' # an option's value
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
