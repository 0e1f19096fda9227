#!/usr/bin/env bash
# Takes every picture in screenshots/ from the samples, in the real window, mostly through its command palette.
# Needs Xvfb, xdotool and ImageMagick (Debian: xvfb xdotool imagemagick). PROGRAM names a binary to use as it is.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -n "${PROGRAM:-}" ] || cargo build --release
program=$(realpath "${PROGRAM:-${CARGO_TARGET_DIR:-target}/release/eventcloud}")
pictures=$PWD/screenshots
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$scratch"' EXIT
cp -r sample-data/shop sample-data/trace.json "$scratch"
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

add_to_report() { click 1325 130; click 1200 210; }

# From the shop's tables to its report, which is then refreshed from a newer export.
start shop
take import
click 1278 827; sleep 3
take overview
run "map the waiting times"
take flow
click 1325 130; write "Monthly review"; press Return
run "why are some slow"; add_to_report
take findings
run "box plots by carrier"; add_to_report
run "group by segment"; add_to_report
press ctrl+f; write "carrier=Overland"; press Return; run "view compare"
take compare
run "start afresh"; run "view reports"; click 1320 208
write "Most waiting is for payment, above all for large invoices to wholesalers. We propose to remind them after ten days."
"$program" simulate shop --cases 720 -o newer
click 1175 177; write newer; press Return; sleep 3; click 1278 827; sleep 3; press Escape
take reports
click 1335 177; press ctrl+a; write "$pictures/shop-review.html"; press Return; sleep 2
stop

"$program" simulate incident -o incident
"$program" import incident.ecloud incident --auto
"$program" clocks incident.ecloud --apply
start incident.ecloud
xdotool mousemove 890 330 sleep 0.2 mousedown 1 sleep 0.2 mousemove 1100 330 sleep 0.2 mousemove 1375 330 sleep 0.2 mouseup 1 sleep 1
click 960 433; sleep 1
take patterns
click 600 400; sleep 1; click 800 305; press c; sleep 1; press space
take reader
stop

"$program" import trace.ecloud trace.json --auto
start trace.ecloud
run "view waterfall"
take waterfall
stop

start demo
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
run "story 5"; press Down; run "view links"
click 705 738
take graph
run "story 6"
take thief

run "start afresh"; write "Transit FAILED"; press Return; run "colour by ToLocation"; run "compare durations"
take dotted-chart
run "start afresh"; run "colour by Carrier"; write FAILED; press Return; run "event tunnel"
take tunnel
run "start afresh"; run "view alerts"
take alerts

run "switch theme"; run "view model"
click 700 340
take model
run "switch theme"

run "close archive"; click 880 515; sleep 4
take query
click 452 341; click 900 304; sleep 1; click 353 585; click 600 690
take replay
run "close archive"; click 1060 515; sleep 3; run "run query segments"; click 373 247
take lifetimes
stop

"$program" simulate orders -o orders.jsonl --model orders.toml
head -n 20 orders.jsonl >live.jsonl
"$program" import live.ecloud live.jsonl --model orders.toml
start live.ecloud
run "run query store latency"; run "follow live"; write live.jsonl; press Return
click 1002 601; sleep 1; click 323 341
tail -n +21 orders.jsonl >>live.jsonl
take following
