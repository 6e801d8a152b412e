#!/bin/sh
sh words.sh | tr '[:upper:]' '[:lower:]' | sort | uniq -c | awk '{ print $1, $2 }'
