#compdef sonde
# Completion of sonde for zsh.

_sonde_complete_none() { _message -e values 'a value' }
_sonde_complete_file() { _files }
_sonde_complete_folder() { _files -/ }
_sonde_complete_profile() { _path_files -g '*.sonde(-/)' || _files }
_sonde_complete_choice() { compadd -- "$@" }
_sonde_complete_list() { _values -s , counter "$@" }
_sonde_complete_job() { _normal }

_sonde_complete_command() {
    local -a names=(
        # @ZSH_NAMES@
    )
    _describe -t sonde-commands 'command of sonde' names
}

# @ZSH_COMMANDS@
_sonde() {
    local curcontext=$curcontext command=$words[2] failure=1
    if ((CURRENT > 2 && $+functions[_sonde_command_$command])); then
        shift words
        ((CURRENT--))
        curcontext=${curcontext%:*:*}:sonde-$command:
        _sonde_command_$command
        return
    fi
    if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
        _sonde_complete_command && failure=0
        # Before anything is typed, sonde's own commands would be lost among the programs.
        [[ -n $PREFIX ]] || return failure
    fi
    _sonde_command_run || return failure
}

_sonde "$@"
