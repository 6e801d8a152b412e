#!/bin/sh
# The demo's agent: a script, not a model. It copies prepared files into the checkout. Its first
# try at step 2 has a bug, which it corrects only if the brief shows it the failing test.
set -eu
edits="$(dirname "$0")/edits/$GATEKEEPER_STEP"
if grep -q -e '--- FAIL: TestCountIgnoresCase'; then
	echo "The brief shows a failing test: words must be lower-cased before they are counted."
	edits="$edits-fix"
fi
for file in $(cd "$edits" && find . -name '*.go' | sort); do
	echo "Writing ${file#./}"
	mkdir -p "$(dirname "$file")"
	cp "$edits/$file" "$file"
done
cp "$edits/report.json" "$GATEKEEPER_REPORT"
