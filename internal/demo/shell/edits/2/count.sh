#!/bin/sh
sh words.sh | sort | uniq -c | awk '{ print $1, $2 }'
