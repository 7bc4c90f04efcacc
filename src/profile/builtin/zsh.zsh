# Has zsh mark its prompts and commands. docs/integration.md has the format of the marks.
# It is read as the .zshenv of a ZDOTDIR of its own, which it gives back before any file of the user's is read.
{
    typeset -g +x _ptyfence='@SIGNATURE@'
    typeset -g +x _ptyfence_b=$'%{\e]133;B;'$_ptyfence$'\a%}' _ptyfence_a2=$'%{\e]133;A;k=s;'$_ptyfence$'\a%}'
    # zsh prints PROMPT_EOL_MARK ahead of all hooks. A child may inherit it, so its mark is a plain one.
    typeset -g +x _ptyfence_d=$'%{\e]133;D\a%}'

    # A prompt is not exported while it holds the signature, as the editor's widgets start programs too.
    _ptyfence_unwrap() {
        (( ! $#_ptyfence_exported )) || export $_ptyfence_exported
        _ptyfence_exported=()
        PS1=${PS1//"$_ptyfence_b"} PS2=${${PS2//"$_ptyfence_a2"}//"$_ptyfence_b"}
    }

    # The first of the hooks before a prompt.
    _ptyfence_output_ends() {
        { local code=$?; setopt local_options no_xtrace } 2>/dev/null
        if [[ -o prompt_sp && -o prompt_cr && ${PROMPT_EOL_MARK-} = "$_ptyfence_d"* ]]; then
            _ptyfence_end="$code;ended"
        else
            _ptyfence_end=$code
            builtin print -rn -- $'\e]133;D;'"$code;$_ptyfence"$'\a' >/dev/tty
        fi
    }

    # The last of them.
    _ptyfence_prompt() {
        { setopt local_options no_xtrace } 2>/dev/null
        local has_percent=${options[prompt_percent]}
        emulate -L zsh
        _ptyfence_unwrap
        local name
        for name in PS1 PROMPT prompt PS2 PROMPT2; do
            [[ ${(tP)name} != *export* ]] || { _ptyfence_exported+=($name); typeset -g +x $name }
        done
        if [[ $has_percent = on ]]; then
            # A last percent sign would join what follows it.
            [[ ${PS1//'%%'} = *% ]] || PS1+=$_ptyfence_b
            [[ ${PS2//'%%'} = *% ]] || PS2=$_ptyfence_a2$PS2$_ptyfence_b
        fi
        PROMPT_EOL_MARK=$_ptyfence_d${${PROMPT_EOL_MARK-%B%S%#%s%b}//"$_ptyfence_d"}
        builtin print -rn -- $'\e]133;A;'"$_ptyfence;$_ptyfence_end;cwd=${PWD:#*[[:cntrl:]]*}"$'\a' >/dev/tty
        _ptyfence_end=
        _ptyfence_hook
    }

    # No command sees the signature in a prompt.
    _ptyfence_command() {
        { setopt local_options no_xtrace } 2>/dev/null
        emulate -L zsh
        _ptyfence_unwrap
        _ptyfence_hook
        local line=$1
        [[ $#line -le 8000 && ${line//[$'\n\t']} != *[[:cntrl:]]* ]] || line=
        builtin print -rn -- $'\e]133;C;'"$_ptyfence;line=$line"$'\a' >/dev/tty
    }

    _ptyfence_hook() {
        emulate -L zsh
        typeset -ga precmd_functions preexec_functions
        precmd_functions=(_ptyfence_output_ends ${precmd_functions:#_ptyfence_*} _ptyfence_prompt)
        preexec_functions=(${preexec_functions:#_ptyfence_*} _ptyfence_command)
    }

    typeset -g +x _ptyfence_end=
    typeset -ga _ptyfence_exported
    unset ZDOTDIR
    [[ -z ${PTYFENCE_WAS_ZDOTDIR+set} ]] || export ZDOTDIR=$PTYFENCE_WAS_ZDOTDIR
    [[ -z ${PTYFENCE_TAKEN-} ]] || unsetopt rcs
    unset PTYFENCE_SCRIPT PTYFENCE_TAKEN PTYFENCE_WAS_ZDOTDIR
    # The user's files may assign to the lists of hooks. What is scheduled runs after them, before the first prompt.
    if builtin zmodload zsh/sched; then
        builtin sched +0 '{ _ptyfence_prompt } 2>/dev/null'
        # Nothing that the user's files draw is a prompt.
        builtin print -rn -- $'\e]133;C;'"$_ptyfence"$'\a'
    fi
} 2>/dev/null
if { [[ -o rcs && -r ${ZDOTDIR-$HOME}/.zshenv ]] } 2>/dev/null; then builtin source "${ZDOTDIR-$HOME}/.zshenv"; fi
