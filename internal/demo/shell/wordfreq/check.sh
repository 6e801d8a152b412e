#!/bin/sh
# Runs the tests in tests/, and prints their results as TAP.
count=0 failures=0

# expect NAME WANT GOT compares two texts, with their lines joined.
expect() {
	count=$((count + 1))
	got=$(printf '%s' "$3" | tr '\n' ' ')
	if [ "$got" = "$2" ]; then
		echo "ok $count - $1"
	else
		failures=$((failures + 1))
		printf 'not ok %s - %s\n# got "%s", want "%s"\n' "$count" "$1" "$got" "$2"
	fi
}

echo 'TAP version 13'
for file in tests/*.sh; do
	. "./$file"
done
echo "1..$count"
[ "$failures" = 0 ]
