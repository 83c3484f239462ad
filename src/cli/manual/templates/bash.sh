# Completion of sonde for bash. With the bash-completion package, the job's own arguments are completed too.
# shellcheck shell=bash

# Of "COMMAND", sets `kind` to that of its operands and `words` to its options.
# Of "COMMAND OPTION", sets them to the kind and the choices of its value. Fails if it takes none.
_sonde_look_up() {
    case $1 in
    # @BASH_COMMANDS@
    *) return 1 ;;
    esac
}

_sonde_add() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# Bash replaces only what follows the last ":" or "=", so it cannot tell that a match is a folder.
_sonde_leave_out() {
    local kept=$1 lead=$2 at
    for at in "${!COMPREPLY[@]}"; do
        if [[ $kind == @(folder|profile|file) && -d ${COMPREPLY[at]#"$lead"} ]]; then
            COMPREPLY[at]+=/
            compopt -o nospace
        fi
        COMPREPLY[at]=${COMPREPLY[at]#"$kept"}
    done
}

# Offers what `kind` and `words` describe, for a whole word and the end of it that bash will replace.
_sonde_offer() {
    local kept=${1%"$2"} typed=$2 lead=
    if [[ $kept == *[:=] ]]; then typed=$1; else kept=; fi
    [[ $typed != --*=* ]] || lead=${typed%%=*}= typed=${typed#*=}
    [[ $kept != "$lead" ]] || kept='' lead=''
    case $kind in
    command) _sonde_look_up 'all commands' ;&
    choice) _sonde_add -P "$lead" -W "$words" -- "$typed" ;;
    list)
        compopt -o nospace
        _sonde_add -P "$lead${typed%"${typed##*,}"}" -W "$words" -- "${typed##*,}"
        ;;
    folder) _sonde_add -P "$lead" -d -- "$typed" ;;
    profile) _sonde_add -P "$lead" -d -X '!*.sonde' -- "$typed" ;&
    file) ((${#COMPREPLY[@]})) || _sonde_add -P "$lead" -f -- "$typed" ;;
    esac
    [[ $kind != @(folder|profile|file) ]] || compopt -o filenames
    [[ ! $kept ]] || _sonde_leave_out "$kept" "$lead"
}

# The job's command is the word of that number.
_sonde_offer_job() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames
        _sonde_add -c -- "$2"
    else
        compopt -o default
    fi
}

# Sets `option` to the one whose value is still to come after this word, or to nothing.
_sonde_read_option() {
    local command=$1 word=$2 kind words at
    option=
    if [[ $word == --* ]]; then
        ! _sonde_look_up "$command $word" || option=$word
        return
    fi
    for ((at = 1; at < ${#word}; at++)); do
        _sonde_look_up "$command -${word:at:1}" || continue
        ((at + 1 < ${#word})) || option=-${word:at:1}
        return
    done
}

# Bash cuts words at "=" and ":". This joins them again in `whole`, up to the cursor, and keeps in `starts`
# where each began.
_sonde_join_words() {
    local rest=${COMP_LINE:0:COMP_POINT} at piece
    for ((at = 0; at <= COMP_CWORD; at++)); do
        piece=${COMP_WORDS[at]-}
        ((at < COMP_CWORD)) || piece=${rest#"${rest%%[![:space:]]*}"}
        if ((at == 0)) || [[ $rest == [[:space:]]* ]]; then
            whole+=("$piece") starts+=("$at")
        else
            whole[${#whole[@]} - 1]+=$piece
        fi
        rest=${rest#*"$piece"}
    done
}

_sonde() {
    local typed=$2 whole=() starts=() command=run at=1 kind words option='' has_options=1
    COMPREPLY=()
    _sonde_join_words
    local last=$((${#whole[@]} - 1))
    if ((last > 1)) && _sonde_look_up "${whole[1]}"; then
        command=${whole[1]} at=2
    fi
    _sonde_look_up "$command"
    for (( ; at < last; at++)); do
        if [[ $option ]]; then
            option=
        elif [[ $has_options && ${whole[at]} == -- ]]; then
            has_options=
        elif [[ $has_options && ${whole[at]} == -?* ]]; then
            _sonde_read_option "$command" "${whole[at]}"
        elif [[ $kind == job ]]; then
            _sonde_offer_job "${starts[at]}" "$typed"
            return 0
        fi
    done
    [[ $option || ! $has_options || ${whole[last]} != --*=* ]] || option=${whole[last]%%=*}
    if [[ $option ]]; then
        _sonde_look_up "$command $option" && _sonde_offer "${whole[last]}" "$typed"
    elif [[ $has_options && ${whole[last]} == -* ]]; then
        _sonde_add -W "$words" -- "$typed"
    elif [[ $kind != job ]]; then
        _sonde_offer "${whole[last]}" "$typed"
    else
        # Before anything is typed, sonde's own commands would be lost among the programs.
        [[ $last == 1 && ! $typed ]] || _sonde_offer_job "${starts[last]}" "$typed"
        ((last > 1)) || kind='command' _sonde_offer "$typed" "$typed"
    fi
    return 0
}

complete -F _sonde sonde
