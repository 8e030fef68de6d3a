#!/usr/bin/env bash
# Usage: make.sh PENSTOCK
# Writes format-N.tar.gz beside this script: a flow and its data directory, as a kill of that binary leaves them.
set -euo pipefail
penstock=$(realpath "$1") here=$(realpath "$(dirname "$0")") work=$(mktemp -d)
trap 'kill -9 "${service:-}" 2>/dev/null || true; rm -r "$work"' EXIT
cd "$work"
mkdir in
cp "$here/flow.yaml" .

# The first run leaves a table of Pebble's, a parked FlowFile, and a segment that was rewritten without the filler.
head -c 200000 /dev/zero >in/filler
printf 'id,name\n1,"unfinished\n' >in/bad.csv
"$penstock" run flow.yaml --once >log 2>&1 || [ $? = 1 ]

echo 'the fixture password' | "$penstock" set-credentials admin >>log
"$penstock" users add viewer --no-password >>log
"$penstock" users token viewer --lifetime '36500 days' >viewer-token
token=$("$penstock" users token admin)
"$penstock" serve flow.yaml --plain-http --listen 127.0.0.1:0 2>>log &
service=$!
await() { for _ in $(seq 600); do "$@" && return; sleep 0.1; done; cat log; false; }
await grep -q url=http log
url=$(grep -o 'url=http[^ ]*' log | cut -c5-)/nifi-api
api() { curl -sS --fail-with-body -H "Authorization: Bearer $token" "$url$1" "${@:2}"; }
change() {
	processor=$(api /process-groups/root/processors | jq --arg name "$1" '.processors[] | select(.component.name == $name)')
	api "/processors/$(jq -r .id <<<"$processor")$2" -X PUT --json "$(jq "{revision} + $3" <<<"$processor")" >>log
}
waiting() { "$penstock" queue list | grep -Eq "convert/success/write +$1 "; }

change send '' '{component: {id, config: {properties: {Authorization: "Bearer the fixture secret"}}}}'
count=0
add() { mv .new "in/$1" && await waiting $((++count)); }
for i in 1 2 3 4 5 6; do printf 'id,name\n%s,é\n' $i >.new && add "small-$i.csv"; done
(echo id,name; seq 100000 | sed 's/.*/7,large/') >.new
add large.csv
change write /run-status '{state: "RUN_ONCE"}'
await waiting 6
"$penstock" queue show convert/success/write >>log # waits for a sync
kill -9 $service
wait $service 2>/dev/null || true

rm -r penstock-data/scratch penstock-data/reserve
tar --owner=0 --group=0 --numeric-owner -czf "$here/format-$(grep -o '[0-9]*$' penstock-data/FORMAT).tar.gz" flow.yaml viewer-token penstock-data
