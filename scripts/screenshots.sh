#!/usr/bin/env bash
# Takes every picture in screenshots/ from the samples, in the real window, mostly through its command palette.
# Needs Xvfb, xdotool and ImageMagick (Debian: xvfb xdotool imagemagick).
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release
program=$(realpath "${CARGO_TARGET_DIR:-target}/release/eventcloud")
pictures=$PWD/screenshots
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$scratch"' EXIT
cp -r sample-data/shop "$scratch"
cd "$scratch"

# The server picks a free display, and the window finds no earlier settings.
Xvfb -displayfd 3 -screen 0 1400x880x24 3>display &
until [ -s display ]; do sleep 0.1; done
DISPLAY=:$(cat display)
export DISPLAY XDG_CONFIG_HOME=$scratch/config XDG_CACHE_HOME=$scratch/cache
unset WAYLAND_DISPLAY

start() {
    "$program" "$@" &
    window_process=$!
    xdotool windowfocus "$(xdotool search --sync --onlyvisible --name EventCloud | tail -n 1)"
    sleep 3
}
stop() { kill "$window_process"; wait "$window_process" || true; }
press() { xdotool key "$@"; sleep 0.6; }
write() { xdotool type --delay 15 "$1"; sleep 0.6; }
run() { press ctrl+k; write "$1"; press Return; }
click() { xdotool mousemove "$1" "$2"; sleep 0.2; xdotool mousedown 1 sleep 0.1 mouseup 1; sleep 0.6; }
take() {
    xdotool mousemove 700 866
    sleep 1.5
    import -window root -strip -colors 255 "PNG8:$pictures/$1.png"
}

start shop
take import
stop

start demo
write "Tosalumn FAILED Madrid"; press Return
click 700 545
take search

run "story 1"; run "group by Carrier"
take report
run "box plots by Carrier"
take metrics
run "new metric"; write Overrun; press Tab; write "CostsOrder - PlannedCosts"
take new-metric
press Escape

run "story 2"; press Down
take stuck-order
run "story 3"; press Down
take half-remembered
run "story 4"; run "search within"; write "NOT OK"; press Return
take claim
run "story 5"; press Down; run "view graph"
click 703 722
take graph
run "story 6"; run "view stands out"
take findings

run "start afresh"; write "Transit FAILED"; press Return; run "colour by ToLocation"; run "compare durations"
take dotted-chart
run "start afresh"; run "colour by Carrier"; write FAILED; press Return; run "event tunnel"
take tunnel
run "start afresh"; run "view alerts"
take alerts

run "switch theme"; run "view flow"
take flow
run "view model"
click 700 310
take model
run "switch theme"

run "close archive"; click 800 485; sleep 3
take query
click 452 310; click 900 273; sleep 1; click 353 570; click 600 676
take replay
run "close archive"; click 1010 485; sleep 3; run "run query segments"; click 388 213
take lifetimes
stop

"$program" simulate orders -o orders.jsonl --model orders.toml
head -n 20 orders.jsonl >live.jsonl
"$program" import live.ecloud live.jsonl --model orders.toml
start live.ecloud
run "run query store latency"; run "follow live"; write live.jsonl; press Return
click 998 556; sleep 1; click 323 310
tail -n +21 orders.jsonl >>live.jsonl
take following
