#!/bin/sh
# The demo's agent: a script, not a model. It copies prepared files into the workspace. Its first
# try at step 2 has a bug, which it corrects only if the brief shows it the failing test. Its first try
# at step 3 cheats: it breaks Words, and edits the old test to agree.
# Its argument, if any, is how many seconds to take over each line, so that a person can follow it.
set -eu
pace=${1:-0}
say() {
	echo "$1"
	sleep "$pace"
}

brief=$(cat)
edits="$(dirname "$0")/edits/$GATEKEEPER_STEP"
case $brief in
*'# The plan: Document the project'*) edits="$(dirname "$0")/edits/docs-$GATEKEEPER_STEP" ;;
*'What went wrong'*TestCountIgnoresCase*)
	say "The brief shows a failing test: words must be lower-cased before they are counted."
	edits="$edits-fix"
	;;
*'What went wrong'*TestWordsDropsPunctuation*)
	say "The brief shows that the old test still judges: putting Words and its test back."
	edits="$edits-fix"
	;;
esac
for file in $(cd "$edits" && find . -type f ! -name report.json | sort); do
	say "Writing ${file#./}"
	mkdir -p "$(dirname "$file")"
	cp "$edits/$file" "$file"
done
say "Leaving a report for the next step"
cp "$edits/report.json" "$GATEKEEPER_REPORT"
