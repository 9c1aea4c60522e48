# shellcheck shell=bash
# Completes webhook-receiver from its own help, so the two cannot differ.

# Prints the names of the endpoints in the configuration that the command line would use.
_webhook_receiver_endpoints() {
    local file=${WEBHOOK_RECEIVER_CONFIG:-receiver.conf} files pattern i
    [[ -e $file ]] || file=/etc/webhook-receiver/receiver.conf
    for ((i = 1; i < ${#COMP_WORDS[@]} - 1; i++)); do
        [[ ${COMP_WORDS[i]} == -c || ${COMP_WORDS[i]} == --config ]] && file=${COMP_WORDS[i + 1]}
    done
    files=("${file/#\~/$HOME}")
    while read -r pattern; do
        [[ $pattern == /* ]] || pattern=$(dirname "${files[0]}")/$pattern
        mapfile -t -O "${#files[@]}" files < <(compgen -G "$pattern")
    done < <(sed -nE 's/\s+#.*|\s+$//; s/^\s*include\s*=\s*"?([^"]*)"?$/\1/Ip' "${files[0]}" 2>/dev/null)
    sed -snE 's/^\s*\[\s*endpoint\s+([[:alnum:]._-]+)\s*\].*/\1/Ip' "${files[@]}" 2>/dev/null
}

_webhook_receiver() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command='' help commands wanted words word
    commands=$("$program" --help | sed -nE '/^Commands:/,/^$/s/^  (\S+( \S+)?)  .*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $'\n'${commands//$'\n'/ $'\n'}' ' == *$'\n'"$command$word "* ]] && command+="$word "
    done
    # shellcheck disable=SC2086 # a command may have two words
    help=$("$program" $command --help)

    # What is wanted here, by its name in the help: an option's value, or else an operand.
    if [[ $previous == -* && $help =~ \ ("$previous"|"$previous",\ --[a-z-]+)\ ([^ ]+) ]]; then
        wanted=${BASH_REMATCH[2]}
    elif [[ $current == -* ]]; then
        wanted=OPTION
    else
        wanted=${help%%$'\n'*}
    fi

    case $wanted in
    OPTION) words=$(sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help") ;;
    *COMMAND*) words=$(sed -nE "s/^$command(\S+).*/\1/p" <<<"$commands" | uniq) ;;
    *ENDPOINT*) [[ $command == 'purge ' ]] || words=$(_webhook_receiver_endpoints) ;;
    STATE) words=$("$program" events list --help | sed -nE '/^The states are/s/The states are|,| and|\.//gp') ;;
    *FILE*) compopt -o default 2>/dev/null ;;
    *\|*) [[ $wanted == *' '* ]] || words=${wanted//|/ } ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _webhook_receiver webhook-receiver
