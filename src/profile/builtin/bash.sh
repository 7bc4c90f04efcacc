# Has bash 3.2 or later mark its prompts and commands. docs/integration.md has the format of the marks.
# Each block is parsed before the user's aliases exist, and runs with no standard error, so that `set -x` shows nothing.
{
    _ptyfence='@SIGNATURE@' _ptyfence_prompts=0 _ptyfence_seen= _ptyfence_way=$PTYFENCE_WAY
    _ptyfence_rcfile=${PTYFENCE_TAKEN-~/.bashrc}
    [[ $_ptyfence_rcfile != '~/'* ]] || _ptyfence_rcfile=~/${_ptyfence_rcfile:2}
    export -n _ptyfence

    # The prompts name the signature and do not hold it, so they are harmless in a child that inherits them.
    _ptyfence_a='${_ptyfence+\[\e]133;A;$_ptyfence;$?;prompts=$((++_ptyfence_prompts));commands=\#;cwd=${PWD/*[[:cntrl:]]*}\a\]}'
    _ptyfence_a2='${_ptyfence+\[\e]133;A;k=s;$_ptyfence;commands=\#\a\]}'
    _ptyfence_b='${_ptyfence+\[\e]133;B;$_ptyfence\a\]}'
    _ptyfence_c='${_ptyfence+\e]133;C;$_ptyfence\a}'
    # From 5.0 on, a prompt that a command expands has that command's number. ble.sh counts in its own way.
    ((BASH_VERSINFO[0] < 5)) || _ptyfence_c='${_ptyfence+\e]133;C;$_ptyfence;${BLE_VERSION+own_}commands=\#\a}'

    # Runs after the user's hooks, which may have changed a prompt or each other.
    _ptyfence_check='{ [ "${PS0-}${PS1-}${PS2-}${PROMPT_COMMAND[*]-}" = "${_ptyfence_seen-}" ] && shopt -q promptvars || eval "${_ptyfence_mend-}" || :; } 2>&-'
    _ptyfence_mend='_ptyfence_hook "$(trap -p DEBUG)"'

    # Around the user's first hook. A redirection is expanded before the hook runs, and leaves `$?` and PIPESTATUS to it.
    _ptyfence_open=$'{ # ptyfence\n'
    _ptyfence_close=$'\n} <&0${_ptyfence+$({ _ptyfence_output_ends; } 3>&2 2>&-)}'

    _ptyfence_output_ends() {
        local status=$?
        builtin trap - ERR
        builtin printf '\e]133;D;%s;%s\a' "$status" "$_ptyfence" >&3
        return "$status"
    }

    # Sets the variable $1 to $2, its own text without our marks, and $3. `printf -v` survives a read-only variable.
    _ptyfence_wrap() {
        local text=${!1-}
        [[ $2 ]] && text=${text//"$2"}
        text=${text//"$3"}
        if shopt -q promptvars; then
            # A last `$` or backslash would join what follows it.
            case $text in *\\) text="$text\\" ;; *\$) text="$text\\[\\]" ;; esac
            text=$2$text$3
        fi
        builtin printf -v "$1" %s "$text" || :
    }

    _ptyfence_mark_prompts() {
        _ptyfence_wrap PS0 '' "$_ptyfence_c"
        _ptyfence_wrap PS1 "$_ptyfence_a" "$_ptyfence_b"
        _ptyfence_wrap PS2 "$_ptyfence_a2" "$_ptyfence_b"
    }

    # Puts our hooks around the user's. $1 is the DEBUG trap, which would take a hook of ours for the next command.
    _ptyfence_hook() {
        local check=$_ptyfence_check is_list= is_first=1 index name hook last=998
        _ptyfence_mark_prompts
        if [[ $1 || ${PROMPT_COMMAND[*]-} = *DEBUG* ]]; then
            check=
            # bash-preexec runs these where its trap expects them.
            if [[ ${bash_preexec_imported-}${__bp_imported-} && ${precmd_functions[*]-} != *_ptyfence* ]]; then
                precmd_functions+=(_ptyfence_mark_prompts)
            fi
        fi
        # From 5.1 on every element runs, and a late one outlasts an assignment. But an array cannot be exported.
        if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] > 500)); then
            [[ ${PROMPT_COMMAND+set} && ${PROMPT_COMMAND@a} = *x* && ${PROMPT_COMMAND@a} != *a* ]] || is_list=1
        fi
        for index in 0 ${is_list:+"${!PROMPT_COMMAND[@]}"}; do
            name=PROMPT_COMMAND
            if ((index > 0)); then name="PROMPT_COMMAND[$index]"; elif [[ ${hook+seen} ]]; then continue; fi
            hook=${!name-}
            hook=${hook//"$_ptyfence_open"} hook=${hook//"$_ptyfence_close"}
            hook=${hook//$'\n'"$_ptyfence_check"} hook=${hook#"$_ptyfence_check;"} hook=${hook//"$_ptyfence_check"}
            if [[ $is_first && $hook = *[![:space:]\;]* ]]; then
                hook=$_ptyfence_open$hook$_ptyfence_close is_first=
            fi
            [[ $is_list || ! $check ]] || hook=${hook:+$hook$'\n'}$check
            if [[ $hook ]]; then
                builtin printf -v "$name" %s "$hook" || :
                last=$((index > last ? index : last))
            elif [[ ${!name-} ]]; then
                builtin unset "${is_list:+PROMPT_COMMAND[$index]}" || builtin unset PROMPT_COMMAND || :
            fi
        done
        [[ ! $is_list || ! $check ]] || builtin printf -v "PROMPT_COMMAND[$((last + 1))]" %s "$check" || :
        _ptyfence_seen=${PS0-}${PS1-}${PS2-}${PROMPT_COMMAND[*]-}
    }

    # Gives a variable back the value that it had before it was used to load this script.
    _ptyfence_restore() {
        local was=PTYFENCE_WAS_$1
        unset "$1"
        [[ ! ${!was+set} ]] || export "$1=${!was}"
        unset "$was"
    }

    unset PTYFENCE_SCRIPT PTYFENCE_WAY PTYFENCE_TAKEN
    case $_ptyfence_way in
    login)
        _ptyfence_restore ENV
        set +o posix
        shopt -u inherit_errexit || :
        [[ ${MAILCHECK-} != 600 ]] || MAILCHECK=60
        [[ ${HISTFILE-} != ~/.sh_history ]] || HISTFILE=~/.bash_history
        ;;
    prompt) _ptyfence_restore PROMPT_COMMAND ;;
    esac
    # A zsh that the user's files start marks the end of its output with this.
    _ptyfence_zsh=$'%{\e]133;D\a%}%B%S%#%s%b'
    export PROMPT_EOL_MARK=${PROMPT_EOL_MARK-$_ptyfence_zsh}
    # Nothing that the user's files draw is a prompt.
    builtin printf '\e]133;C;%s\a' "$_ptyfence"

    _ptyfence_files=()
    case $_ptyfence_way in
    rcfile) [[ $_ptyfence_rcfile = */* ]] && _ptyfence_files=("$_ptyfence_rcfile") || _ptyfence_files=("./$_ptyfence_rcfile") ;;
    login)
        for _ptyfence_file in ~/.bash_profile ~/.bash_login ~/.profile; do [[ ! -e $_ptyfence_file ]] || break; done
        _ptyfence_files=(/etc/profile "$_ptyfence_file")
        ;;
    esac
} 2>&-
{
    if { [[ -e ${_ptyfence_files[0]-} ]]; } 2>&-; then . "${_ptyfence_files[0]}"; fi
    if { [[ -e ${_ptyfence_files[1]-} ]]; } 2>&-; then . "${_ptyfence_files[1]}"; fi
    if { [[ $_ptyfence_way = prompt && ${PROMPT_COMMAND-} ]]; } 2>&-; then eval "$PROMPT_COMMAND"; fi
    {
        [[ ${PROMPT_EOL_MARK-} != "$_ptyfence_zsh" ]] || unset PROMPT_EOL_MARK
        unset _ptyfence_way _ptyfence_rcfile _ptyfence_file _ptyfence_files _ptyfence_zsh
        unset -f _ptyfence_restore
        # Only inside such an `eval` does a read-only variable not end a shell that has `set -e`.
        eval "$_ptyfence_mend" || :
    } 2>&-
}
