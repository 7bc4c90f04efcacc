# Has fish 3 or 4 mark its prompts and commands. docs/integration.md has the format of the marks.
# It runs after the user's files. fish traces neither event handlers nor prompts.
begin
    set -gu _ptyfence '@SIGNATURE@'
    set -e PTYFENCE_SCRIPT

    function _ptyfence_command --on-event fish_preexec
        _ptyfence_unwrap
        set -l line $argv[1]
        string match -qr '\A\s*(#.*\s*)*\z' -- $line; and return
        if string match -qr '[\x00-\x08\x0b-\x1f\x7f-\x9f]' -- $line; or test (string length -- "$line") -gt 8000
            set line
        end
        printf '\e]133;C;%s;line=%s\a' $_ptyfence "$line"
    end

    function _ptyfence_output_ends --on-event fish_postexec
        printf '\e]133;D;%s;%s\a' $status $_ptyfence
    end

    # After a syntax error fish draws its prompt again, with no other event.
    function _ptyfence_prompt --on-event fish_prompt --on-event fish_posterror
        printf '\e]133;A;%s;cwd=%s\a' $_ptyfence (string replace -r '(?s).*[[:cntrl:]].*' '' -- "$PWD")
        functions -q _ptyfence_users_prompt; and return
        functions -q fish_prompt; or return
        functions -c fish_prompt _ptyfence_users_prompt
        function fish_prompt --description ptyfence
            set -l rows (_ptyfence_users_prompt $argv)
            set -q rows[1]; or set rows ''
            set rows[-1] $rows[-1]\e"]133;B;$_ptyfence"\a
            string join \n -- $rows
        end
    end

    # A command sees, saves and replaces the user's own prompt.
    function _ptyfence_unwrap
        functions -q _ptyfence_users_prompt; or return
        if contains ptyfence (functions -Dv fish_prompt)
            functions -e fish_prompt
            functions -c _ptyfence_users_prompt fish_prompt
        end
        functions -e _ptyfence_users_prompt
    end

    # Nothing that comes before the first prompt is one.
    printf '\e]133;C;%s\a\e]133;D;%s\a' $_ptyfence $_ptyfence
end
