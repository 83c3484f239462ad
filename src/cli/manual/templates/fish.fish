# Completion of sonde for fish.

function __sonde_command
    set -l word (commandline -opc)[2]
    string match -qr '^[a-z]+$' -- "$word"; and set -q __sonde_operands_$word; and echo $word
end

# Prints the words of the job so far. Fails while options may still come.
function __sonde_job
    set -l words (commandline -opc)
    set -e words[1]
    set -l command (__sonde_command); and set -e words[1]; or set command run
    set -l operands __sonde_operands_$command
    set -l valued __sonde_valued_$command
    test $$operands = job; or return 1
    while set -q words[1]
        set -l word $words[1]
        string match -q -- '-?*' $word; or break
        set -e words[1]
        if test "$word" = --
            set -q words[1]; and string escape -- $words
            return 0
        end
        __sonde_awaits_value $word $$valued; and set -e words[1]
    end
    set -q words[1]; and string escape -- $words
end

function __sonde_awaits_value -a word
    set -l valued $argv[2..-1]
    if string match -q -- '--*' $word
        contains -- $word $valued
        return
    end
    set -l letters (string split '' -- $word)
    while set -e letters[1]; and set -q letters[1]
        if contains -- -$letters[1] $valued
            not set -q letters[2]
            return
        end
    end
    return 1
end

function __sonde_takes_options_of -a command
    test (__sonde_command; or echo run) = $command; and not __sonde_job >/dev/null
end

function __sonde_takes_command
    set -l words (commandline -opc)
    not set -q words[2]; or test "$words[2..-1]" = help
end

function __sonde_typed
    commandline -ct | string replace -r -- '^--[^=]*=' ''
end

function __sonde_complete_none
end

# The commands that take a command have theirs from __sonde_takes_command.
function __sonde_complete_command
end

# Fish also takes what follows the last ":" or "=" for a name of its own, but we have no such operands.
function __sonde_complete_file
    set -l typed (__sonde_typed)
    set -l matches (complete -C "__sonde_takes_any_file $typed")
    if set -l parts (string match -r -- '^(.*[:=])(.*)' $typed)
        for stray in (string unescape -- $parts[2])(complete -C "__sonde_takes_any_file $parts[3]")
            set -l at (contains -i -- $stray $matches); and not test -e $stray; and set -e matches[$at]
        end
    end
    string join \n -- $matches
end

function __sonde_complete_folder
    __sonde_complete_file | string match -- '*/'
end

function __sonde_complete_profile
    __sonde_complete_file | string match -- '*.sonde/'; or __sonde_complete_file
end

function __sonde_complete_choice
    string join \n -- $argv
end

function __sonde_complete_list
    set -l lead (__sonde_typed | string replace -r -- '[^,]*$' '')
    string join \n -- "$lead"$argv
end

function __sonde_complete_job
    set -l typed (commandline -ct)
    if not set -l job (__sonde_job)
        string match -q -- '-*' "$typed"; and return
        # Before anything is typed, sonde's own commands would be lost among the programs.
        test -z "$typed"; and __sonde_takes_command; and return
    end
    complete -C (string join ' ' -- $job "$typed")
end

function __sonde_complete_operand
    set -l operands __sonde_operands_(__sonde_command; or echo run)
    __sonde_complete_$$operands
end

complete -c sonde -f -a '(__sonde_complete_operand)'
# @FISH_COMMANDS@
