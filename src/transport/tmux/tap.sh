# Has the tmux client $4 pass a pane's output to the host at the socket $5, and waits while that host keeps the FIFO $1 open.
# Then it reads the output itself. At its end, it appends to $2 the modes that tmux cannot report, and then the token $3.
# Meanwhile it passes the output to the socket $7 too, for each line that a later host writes to the FIFO $6.
# "unmoved" says that the cursor is still where bracketed paste was turned on.
# "prompt" follows OSC 133: 1 at a prompt, 2 at a continuation prompt, 0 once a line is taken or paste mode is off.
# "marks" is 1 from the end of a command or a prompt until the next command starts.
umask 077
export LC_ALL=C
# Opening both ways first keeps the second open from waiting for a host that has died.
exec 3<>"$1" 4<"$1" 3<&- 5>>"$2" 6<>"$6" 7<"$6" 8<&0
pass_output() { "$1" -N -S "$2" info 4<&- 5>&- 6<&- 7<&- 8<&-; }
pass_output "$4" "$5"
read -r _ <&4
tr '\n\000\033' '  \n' <&8 | cut -b 1-64 | awk -v token="$3" '
    NR == 1 { if (length($0)) modes["unmoved"] = 0; next }
    !/^(\[\?[0-9;]+[hl]|\[K|=)$/ { modes["unmoved"] = 0 }
    /^\[\?2004h$/ { modes["unmoved"] = 1 }
    /^c/ { split("", modes); reset = 1 }
    match($0, /^\[\?[0-9;]+[hl]/) {
        count = split(substr($0, 3, RLENGTH - 3), numbers, ";")
        for (i = 1; i <= count; i++) {
            if (numbers[i] ~ /^(1004|2004|2026)$/) modes[numbers[i]] = substr($0, RLENGTH, 1) == "h"
            if (numbers[i] == "2004" && !modes["2004"]) modes["prompt"] = 0
        }
    }
    /^\]133;/ {
        mark = $0
        sub("\007.*", "", mark)
        mark = mark ";"
        if (mark ~ /^\]133;[APD];/) { modes["marks"] = 1; modes["prompt"] = 1 }
        if (mark ~ /^\]133;[AP];/ && mark ~ /;k=[sc];/) modes["prompt"] = 2
        if (mark ~ /^\]133;C;/) { modes["marks"] = 0; modes["prompt"] = 0 }
    }
    /^\[[>=][0-9;]+u/ { modes["keyboard"] = substr($0, 3, 2) + 0 }
    /^\[<[0-9]*u/ { modes["keyboard"] = 0 }
    END {
        if (reset) print "reset"
        for (mode in modes) print mode, modes[mode]
        print token
    }' >&5 &
# That leaves the readers as the FIFO's only writers, so the loop ends with them.
exec 6<&-
while read -r _ <&7; do pass_output "$4" "$7"; done
wait
