# Writes one line to $LOG for each Enter that bash takes: the words of the line, which name no command.
unset HISTFILE
command_not_found_handle() { printf %s "$*" >>"$LOG"; }
PS1='$(echo >>"$LOG")$ '
