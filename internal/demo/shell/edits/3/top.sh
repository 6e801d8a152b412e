#!/bin/sh
sort -k 1,1nr -k 2 | head -n "$1"
