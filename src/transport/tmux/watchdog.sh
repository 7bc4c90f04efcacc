# tmux runs this while the host leaves a pane's output unread. $1 is the FIFO, and the parent is the tmux server.
# If the server's memory is past 64 MiB and growing, it marks the FIFO as executable and then has tap.sh read the output.
resident_kib() {
    sed -n 's/^VmRSS:[^0-9]*\([0-9]*\).*/\1/p' "/proc/$PPID/status" 2>/dev/null || ps -o rss= -p "$PPID"
}
before=$(resident_kib)
sleep 1
after=$(resident_kib)
[ $after -gt 65536 ] && [ $after -gt $before ] && chmod u+x "$1" && echo 1<>"$1"
