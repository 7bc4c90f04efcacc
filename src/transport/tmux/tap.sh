# Reads a pane's output. Copies it to the FIFO $1 while a host reads that, and goes on when the host is gone.
# At the end of the output, appends to $2 the modes that tmux cannot report, and then the token $3.
# "unmoved" says that the cursor is still where bracketed paste was turned on.
trap '' PIPE
umask 077
export LC_ALL=C
# Opening both ways first keeps the second open from waiting for a host that has died.
exec 3<>"$1" 4>"$1" 3<&- >>"$2"
printf . >&4
# The FIFO is tee's standard output: to open it by name would wait for ever once the host has gone.
tee /dev/fd/5 5>&1 >&4 | tr '\n\000\033' '  \n' | cut -b 1-64 | awk -v token="$3" '
    NR == 1 { if (length) modes["unmoved"] = 0; next }
    !/^(\[\?[0-9;]+[hl]|\[K|=)$/ { modes["unmoved"] = 0 }
    /^\[\?2004h$/ { modes["unmoved"] = 1 }
    /^c/ { split("", modes); reset = 1 }
    match($0, /^\[\?[0-9;]+[hl]/) {
        count = split(substr($0, 3, RLENGTH - 3), numbers, ";")
        for (i = 1; i <= count; i++)
            if (numbers[i] ~ /^(1004|2004|2026)$/) modes[numbers[i]] = substr($0, RLENGTH, 1) == "h"
    }
    /^\[[>=][0-9;]+u/ { modes["keyboard"] = substr($0, 3, 2) + 0 }
    /^\[<[0-9]*u/ { modes["keyboard"] = 0 }
    END {
        if (reset) print "reset"
        for (mode in modes) print mode, modes[mode]
        print token
    }'
